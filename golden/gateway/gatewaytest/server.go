//nolint:staticcheck // Sampling, roots and logging are deprecated, and the gateway must carry them all the same.
package gatewaytest

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The newest protocol version of each era.
const (
	Legacy = "2025-11-25"
	Modern = "2026-07-28"
)

// Args is the arguments of every tool of NewServer.
type Args struct {
	Text string `json:"text,omitempty"`
	File string `json:"file,omitempty"`
}

type tool func(ctx context.Context, req *mcp.CallToolRequest, args Args) (*mcp.CallToolResult, error)

// NewServer returns a server of one era that uses all of the protocol.
func NewServer(era, label string) *mcp.Server {
	s := mcp.NewServer(&mcp.Implementation{Name: "mock", Version: "1"}, &mcp.ServerOptions{
		SupportedProtocolVersions: []string{era}, PageSize: 4, Instructions: "Call echo.",
		SubscribeHandler:   func(context.Context, *mcp.SubscribeRequest) error { return nil },
		UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error { return nil },
		CompletionHandler: func(_ context.Context, req *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
			value := req.Params.Ref.Name + req.Params.Ref.URI + " " + req.Params.Argument.Value
			return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: []string{value}}}, nil
		},
	})
	add := func(name string, run tool) {
		mcp.AddTool(s, &mcp.Tool{Name: name}, func(ctx context.Context, req *mcp.CallToolRequest, args Args) (*mcp.CallToolResult, any, error) {
			result, err := run(ctx, req, args)
			return result, nil, err
		})
	}
	var echo tool = func(_ context.Context, _ *mcp.CallToolRequest, args Args) (*mcp.CallToolResult, error) {
		return textResult(label + args.Text), nil
	}
	for name, run := range map[string]tool{
		"echo": echo, "report": report, "wait": wait, "crash": crash,
		"ask": map[string]tool{Legacy: askLegacy, Modern: askModern}[era],
		"pid": func(context.Context, *mcp.CallToolRequest, Args) (*mcp.CallToolResult, error) {
			return textResult(fmt.Sprint(os.Getpid())), nil
		},
		"touch": func(ctx context.Context, _ *mcp.CallToolRequest, args Args) (*mcp.CallToolResult, error) {
			return textResult(""), s.ResourceUpdated(ctx, &mcp.ResourceUpdatedNotificationParams{URI: args.Text})
		},
		"grow": func(_ context.Context, _ *mcp.CallToolRequest, args Args) (*mcp.CallToolResult, error) {
			add(args.Text, echo)
			return textResult(""), nil
		},
	} {
		add(name, run)
	}
	s.AddTool(&mcp.Tool{Name: "routed", InputSchema: map[string]any{
		"type": "object", "properties": map[string]any{"text": map[string]any{"type": "string", "x-mcp-header": "Text"}},
	}}, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return textResult(string(req.Params.Arguments)), nil
	})

	s.AddPrompt(&mcp.Prompt{Name: "greet"}, func(_ context.Context, req *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		content := &mcp.TextContent{Text: label + "hello " + req.Params.Arguments["who"]}
		return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: content}}}, nil
	})
	read := func(_ context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: req.Params.URI, Text: label + req.Params.URI}}}, nil
	}
	s.AddResource(&mcp.Resource{Name: "note", URI: "mock://note"}, read)
	s.AddResourceTemplate(&mcp.ResourceTemplate{Name: "page", URITemplate: "mock://pages/{n}"}, read)
	return s
}

func textResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

// report logs at two levels and makes three steps of progress.
func report(ctx context.Context, req *mcp.CallToolRequest, args Args) (*mcp.CallToolResult, error) {
	for _, level := range []mcp.LoggingLevel{"debug", "error"} {
		if err := req.Session.Log(ctx, &mcp.LoggingMessageParams{Level: level, Data: args.Text}); err != nil {
			return nil, err
		}
	}
	for step := range 3 {
		progress := &mcp.ProgressNotificationParams{ProgressToken: req.Params.GetProgressToken(), Progress: float64(step + 1), Message: args.Text}
		if err := req.Session.NotifyProgress(ctx, progress); err != nil {
			return nil, err
		}
	}
	return textResult(args.Text), nil
}

// wait returns when a file exists, and records what happens in one beside it.
func wait(ctx context.Context, _ *mcp.CallToolRequest, args Args) (*mcp.CallToolResult, error) {
	Record(args.File+".log", "began")
	if !AwaitFile(ctx, args.File) {
		Record(args.File+".log", "cancelled")
	}
	return textResult(args.Text), nil
}

func crash(_ context.Context, _ *mcp.CallToolRequest, args Args) (*mcp.CallToolResult, error) {
	Record(args.File, "crashed")
	log.Fatal("the disk is on fire")
	return nil, nil
}

func elicitation(text string) *mcp.ElicitParams {
	return &mcp.ElicitParams{Message: text, RequestedSchema: map[string]any{
		"type": "object", "properties": map[string]any{"answer": map[string]any{"type": "string"}},
	}}
}

func sampling(text string) *mcp.CreateMessageParams {
	return &mcp.CreateMessageParams{MaxTokens: 1, Messages: []*mcp.SamplingMessage{{Role: "user", Content: &mcp.TextContent{Text: text}}}}
}

// askLegacy puts to the client each question that its text names ("elicit",
// "sample" or "roots"), one after another, and returns the answers.
func askLegacy(ctx context.Context, req *mcp.CallToolRequest, args Args) (*mcp.CallToolResult, error) {
	var answers []string
	for question := range strings.FieldsSeq(args.Text) {
		var answer any
		var err error
		switch kind, _, _ := strings.Cut(question, ":"); kind {
		case "elicit":
			answer, err = req.Session.Elicit(ctx, elicitation(question))
		case "sample":
			answer, err = req.Session.CreateMessageWithTools(ctx, &mcp.CreateMessageWithToolsParams{
				MaxTokens: 1, Messages: []*mcp.SamplingMessageV2{{Role: "user", Content: []mcp.Content{&mcp.TextContent{Text: question}}}},
			})
		default:
			answer, err = req.Session.ListRoots(ctx, nil)
		}
		if err != nil {
			return nil, err
		}
		answers = append(answers, answerText(answer))
	}
	return textResult(strings.Join(answers, " ")), nil
}

// askModern does the same with a round for each question.
func askModern(_ context.Context, req *mcp.CallToolRequest, args Args) (*mcp.CallToolResult, error) {
	questions, answers := strings.Fields(args.Text), strings.Fields(req.Params.RequestState)
	if answer := req.Params.InputResponses["q"]; answer != nil {
		answers = append(answers, answerText(answer))
	}
	if len(answers) == len(questions) {
		return textResult(strings.Join(answers, " ")), nil
	}
	question := questions[len(answers)]
	kind, _, _ := strings.Cut(question, ":")
	request := map[string]mcp.InputRequest{"elicit": elicitation(question), "sample": sampling(question), "roots": &mcp.ListRootsParams{}}[kind]
	return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"q": request}, RequestState: strings.Join(answers, " ")}, nil
}

func answerText(answer any) string {
	switch answer := answer.(type) {
	case *mcp.ElicitResult:
		return fmt.Sprint(answer.Content["answer"])
	case *mcp.CreateMessageWithToolsResult:
		return answer.Content[0].(*mcp.TextContent).Text
	case *mcp.ListRootsResult:
		return answer.Roots[0].URI
	}
	return fmt.Sprintf("%T", answer)
}

// Record adds a line to a file.
func Record(file, line string) {
	f, err := os.OpenFile(file, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()
	fmt.Fprintln(f, line)
}

// AwaitFile reports whether a file came to exist before ctx ended.
func AwaitFile(ctx context.Context, file string) bool {
	for ; ctx.Err() == nil; time.Sleep(pollInterval) {
		if _, err := os.Stat(file); err == nil {
			return true
		}
	}
	return false
}
