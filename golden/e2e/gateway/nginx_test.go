//go:build e2e && linux

package gateway

import (
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	gt "github.com/bundlec/bundlec/golden/gateway/gatewaytest"
)

const nginxConfig = `
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  upstream gateways { server %s; server %s; }
  server {
    listen %s;
    location / {
      proxy_pass http://gateways;
      proxy_http_version 1.1;
      proxy_set_header Host $host;
    }
  }
}`

func startNginx(t *testing.T, p *gt.Project, first, second *gt.Gateway) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().String()
	free.Close()
	hostOf := func(g *gt.Gateway) string { return strings.Split(g.URL, "/")[2] }
	p.Write("nginx/nginx.conf", fmt.Sprintf(nginxConfig, hostOf(first), hostOf(second), address))
	gt.Spawn(t, p.Command("nginx", "-e", "stderr", "-p", p.Path("nginx"), "-c", "nginx.conf"))
	gt.Eventually(t, "nginx listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return "http://" + address + "/mcp"
}

func TestStoppingOneOfTwoGatewaysLosesNoCall(t *testing.T) {
	p := gt.NewProject(t, gt.Map{"s": gt.Mock(t, "-era", gt.Legacy)})
	p.Pin()
	stopping, staying := p.ServeHTTP("--drain-timeout", "1m"), p.ServeHTTP()
	c := gt.Connect(t, &mcp.StreamableClientTransport{Endpoint: startNginx(t, p, stopping, staying)}, gt.Options{Era: gt.Modern})

	const slowCalls = 8
	var slow []<-chan string
	for n := range slowCalls {
		slow = append(slow, c.Begin("s__wait", gt.Args{File: "go", Text: fmt.Sprint(n)}))
	}
	gt.Eventually(t, "the slow calls are in flight", func() bool { return len(p.Words("go.log")) == slowCalls })

	var traffic sync.WaitGroup
	var quick, enough atomic.Int64
	enough.Store(1 << 62)
	for range 4 {
		traffic.Go(func() {
			for n := quick.Add(1); n < enough.Load() && !t.Failed(); n = quick.Add(1) {
				if got := c.Call("s__echo", gt.Args{Text: fmt.Sprint(n)}); got != fmt.Sprint(n) {
					t.Errorf("quick call %d gave %q", n, got)
				}
			}
		})
	}
	stopping.Signal(syscall.SIGTERM)
	stopping.AwaitLog("draining")
	p.Write("go", "")
	for n, answer := range slow {
		if got := <-answer; got != fmt.Sprint(n) {
			t.Errorf("slow call %d gave %q", n, got)
		}
	}
	if code := stopping.ExitCode(); code != 0 {
		t.Errorf("exit code %d", code)
	}
	enough.Store(quick.Load() + 100)
	traffic.Wait()
	for _, g := range []*gt.Gateway{stopping, staying} {
		g.AwaitLog("s__wait") // both had slow calls
	}
}
