//go:build e2e && linux

package gateway

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	gt "github.com/bundlec/bundlec/golden/gateway/gatewaytest"
)

const (
	soakClients = 32
	soakCalls   = 100_000
	// Every so many calls the servers are killed, or the artifact is rebuilt, by turns.
	upsetEvery = 5_000
	// warmUpCalls takes in one upset of each sort.
	warmUpCalls = 2*upsetEvery + 1_000
)

type usage struct {
	Goroutines, Sessions      int
	HeapBytes                 int `json:"heap_bytes"`
	Descriptors               int
	ResidentKiB, AnonymousKiB int64
}

func measure(t *testing.T, g *gt.Gateway) (u usage) {
	once := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	resp, err := once.Get(strings.TrimSuffix(g.URL, "/mcp") + "/healthz")
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if err := json.NewDecoder(resp.Body).Decode(&u); err != nil {
		t.Fatal(err)
	}
	descriptors, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", g.Process.Pid))
	u.Descriptors, u.ResidentKiB, u.AnonymousKiB = len(descriptors), g.ResidentKiB(), g.AnonymousKiB()
	return u
}

type soak struct {
	t       *testing.T
	project *gt.Project
	gateway *gt.Gateway

	begun, failed atomic.Int64
	upsetting     sync.Mutex
	builds        int
}

// build changes the server b, and leaves a and c as they were.
func (s *soak) build() {
	s.builds++
	mock := func(label, era string) gt.Map { return gt.Mock(s.t, "-era", era, "-label", label, "-starts", "starts") }
	changing := mock("b", gt.Modern)
	changing["env"] = gt.Map{"BUILD": fmt.Sprint(s.builds)}
	s.project.Build(gt.Map{"mcp_servers": gt.Map{"a": mock("a", gt.Legacy), "b": changing, "c": mock("c", gt.Modern)}})
}

func (s *soak) upset(n int64) {
	s.upsetting.Lock()
	defer s.upsetting.Unlock()
	if n%2 == 0 {
		s.build()
		return
	}
	// The folder shows that an id has not passed to another process.
	for _, pid := range s.project.Words("starts") {
		if cwd, _ := os.Readlink("/proc/" + pid + "/cwd"); cwd == s.project.Dir {
			number, _ := strconv.Atoi(pid)
			_ = syscall.Kill(number, syscall.SIGKILL) // it may have just been retired
		}
	}
}

// run makes calls from clients of both eras, of which half can be asked questions, until there have been so many.
func (s *soak) run(calls int64) {
	web := &http.Transport{MaxIdleConnsPerHost: 2 * soakClients}
	defer web.CloseIdleConnections()
	defer s.begun.Store(calls) // each client takes one number too many
	var clients sync.WaitGroup
	for id := range soakClients {
		options := gt.Options{Era: []string{gt.Legacy, gt.Modern}[id%2]}
		if id%4 >= 2 {
			options.Name = fmt.Sprint("client", id)
		}
		c := gt.Connect(s.t, &mcp.StreamableClientTransport{Endpoint: s.gateway.URL, HTTPClient: &http.Client{Transport: web}}, options)
		clients.Go(func() {
			defer c.Close()
			for n := s.begun.Add(1); n <= calls && !s.t.Failed(); n = s.begun.Add(1) {
				if n%upsetEvery == 0 {
					s.upset(n / upsetEvery)
				}
				s.call(c, options.Name, n)
			}
		})
	}
	clients.Wait()
}

func (s *soak) call(c *gt.Client, name string, n int64) {
	server := string("abc"[n%3])
	tool, text, want := "__echo", fmt.Sprint(n), fmt.Sprint(server, n)
	if name != "" && n%10 == 0 {
		tool, text, want = "__ask", fmt.Sprint("elicit:", n), fmt.Sprint("elicit:", n, "=", name)
	}
	switch got, err := c.Try(s.t.Context(), server+tool, gt.Args{Text: text}); {
	case err != nil && strings.Contains(err.Error(), "signal: killed"):
		s.failed.Add(1)
	case err != nil || got != want:
		s.t.Errorf("call %d: got %q, %v; want %q", n, got, err, want)
	}
}

func TestSoak(t *testing.T) {
	s := &soak{t: t, project: gt.NewProject(t, nil)}
	s.build()
	s.gateway = s.project.ServeHTTP("--idle-timeout", "2s", "--log-level", "info")
	cold := measure(t, s.gateway)
	began := time.Now()
	s.run(warmUpCalls)
	warm := s.rest(cold, func(usage) bool { return true })
	s.run(soakCalls)
	t.Logf("%d calls in %v, of which %d were to a server as it was killed; %d starts and %d builds",
		soakCalls, time.Since(began).Round(time.Second), s.failed.Load(), len(s.project.Words("starts")), s.builds)
	if reloads := strings.Count(s.gateway.Log(), `"reloaded"`); reloads < 2 || s.failed.Load() == 0 {
		t.Errorf("the soak was too gentle: %d reloads, %d calls cut short", reloads, s.failed.Load())
	}

	// The first calls bring in code and size the runtime's tables, once. A leak
	// would grow on from there: the heap's margin is 6 bytes for each later call.
	s.rest(cold, func(after usage) bool {
		return after.HeapBytes <= warm.HeapBytes+512<<10 && after.AnonymousKiB <= warm.AnonymousKiB+2<<10 &&
			after.HeapBytes <= cold.HeapBytes+2<<20 && after.ResidentKiB <= cold.ResidentKiB+10<<10
	})
}

// rest waits until the gateway has let go of all that its clients made it hold,
// and its memory has stopped falling and is as wanted.
func (s *soak) rest(cold usage, wanted func(usage) bool) (now usage) {
	defer func() { s.t.Logf("at launch %+v, after %d calls %+v", cold, s.begun.Load(), now) }()
	isEmpty := func(u usage) bool {
		return u.Goroutines <= cold.Goroutines && u.Descriptors <= cold.Descriptors && u.Sessions == 0
	}
	previous := measure(s.t, s.gateway)
	gt.Eventually(s.t, "the gateway is as it began", func() bool {
		time.Sleep(3 * time.Second) // it returns memory after a second's quiet
		now = measure(s.t, s.gateway)
		settled := isEmpty(previous) && isEmpty(now) && now.HeapBytes >= previous.HeapBytes
		previous = now
		return settled && wanted(now)
	})
	return now
}
