package server

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"drover/internal/billing/ledger"
	"drover/internal/cache"
	"drover/internal/chat"
	"drover/internal/panics"
	"drover/internal/pipeline"
	"drover/internal/rawjson"
	"drover/internal/runs"
	"drover/internal/server/dialect"
	"drover/internal/server/respond"
)

// Bounds on the labels that a client puts in the ledger.
const (
	maxUser = 256
	maxTag  = 128
	maxTags = 16
)

// modelCall serves one dialect's requests through the pipeline.
func (s *Server) modelCall(d *dialect.Dialect) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		job := &pipeline.Job{ID: ledger.NewID(), Arrived: time.Now()}
		w.Header()["X-Request-Id"] = []string{job.ID}
		who, err := s.authenticate(w, r)
		if err != nil {
			s.recordStranger(job, r, d, err)
			respond.ErrorAs(w, err, d.WriteError)
			return
		}
		job.Config, job.Caller = who.config, who.Principal
		buffer := borrowBuffer(r)
		defer buffer.Release()
		upload := &form{dir: job.Config.DataDir}
		defer upload.close()
		unreadable := panics.Catch(func() error { return readJob(job, r, d, buffer, upload) })
		defer job.Request.Release()

		ctx := cache.ForUser(s.Telemetry.Traces.Begin(r, job.Arrived, sessionHeader(r)), job.User)
		if unreadable == nil {
			unreadable = panics.Catch(func() error { return s.expandStored(ctx, job) })
		}
		client := &responder{w: w, dialect: d, request: job.Request, writeTimeout: job.Config.Timeouts.Client}
		defer client.stop()
		job.Client = client
		if unreadable != nil {
			client.finish(s.Pipeline.Refuse(ctx, job, unreadable))
			return
		}
		client.keeper = s.keeperOf(ctx, job)
		client.finish(s.Pipeline.Run(ctx, job))
	}
}

// readJob fills in the job's request and labels. The request is set even on failure, for the record.
// upload may be nil for a dialect that takes no forms.
func readJob(job *pipeline.Job, r *http.Request, d *dialect.Dialect, buffer *bodyBuffer, upload *form) error {
	job.Request = &chat.Request{API: d.API, Operation: d.Operation}
	var body rawjson.Value
	var err *chat.Error
	decode := d.Decode
	switch {
	case d.DecodeForm != nil && isForm(r):
		body, err = upload.read(r)
		decode = func(texts rawjson.Value) (*chat.Request, *chat.Error) { return d.DecodeForm(texts, upload.files) }
	case decode == nil:
		err = chat.Errorf(http.StatusBadRequest, "invalid_form", "the request body must be multipart/form-data")
	default:
		body, err = readObject(r, buffer)
	}
	if err != nil {
		return err
	}
	if err = holdBody(r, len(body.Raw()), body.Count(), dialect.Weigh(body)); err != nil {
		job.Request.Model = d.ModelOf(body)
		return err
	}
	job.Memory = meterOf(r)
	plain, err := withoutLiteLLM(job, body, d.API, d.DecodeForm != nil && isForm(r))
	if err != nil {
		return err
	}
	req, err := decode(plain)
	if err != nil {
		job.Request.Model, job.Request.Source = d.ModelOf(body), body
		return err
	}
	req.ID, job.Request, job.Body, job.Decode = job.ID, req, plain, decode
	req.Query, req.Header = forwardedQuery(r), forwardedHeaders(r.Header)
	job.Session = sessionOf(r)
	job.Task = runs.TaskName(r.Header.Get("X-Gateway-Task"))
	if job.User, err = endUser(r, req.User); err != nil {
		return err
	}
	if job.Options, err = readOptions(body.Get("gateway")); err != nil {
		return err.Within("gateway")
	}
	job.NoCache = bypassesCache(r)
	if job.Tags, err = tags(r.Header["X-Gateway-Tags"]); err != nil {
		return err
	}
	heedLiteLLM(job, r, body)
	return nil
}

func readOptions(v rawjson.Value) (pipeline.Options, *chat.Error) {
	if !v.IsSet() {
		return pipeline.Options{}, nil
	}
	f := dialect.Open(v)
	for _, unknown := range f.Sort([]string{"prompt", "variables", "tools", "trace"}) {
		f.Fail(chat.Invalid(unknown.Name, "is not an option; the options are prompt, variables, tools and trace"))
	}
	options := pipeline.Options{
		Prompt:    f.Optional("prompt", rawjson.String).String(),
		Variables: f.Optional("variables", rawjson.Object),
		Trace:     f.Optional("trace", rawjson.Bool).Bool(),
	}
	for _, name := range f.Texts("tools") {
		options.Tools = append(options.Tools, name.String())
	}
	return options, f.Err
}

func sessionOf(r *http.Request) string {
	return runs.SessionName(sessionHeader(r))
}

func sessionHeader(r *http.Request) string {
	return cmp.Or(r.Header.Get("X-Session-Id"), r.Header.Get("X-Claude-Code-Session-Id"), r.Header.Get("Session-Id"))
}

func endUser(r *http.Request, fromBody string) (string, *chat.Error) {
	user := cmp.Or(r.Header.Get("X-Gateway-User"), fromBody)
	if len(user) > maxUser {
		return "", chat.Invalid("user", "must be at most %d bytes long", maxUser)
	}
	return label(user), nil
}

// label makes text that a database can store: headers may hold any bytes, and JSON may hold a NUL.
func label(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}

func tags(headers []string) (tags []string, err *chat.Error) {
	for _, header := range headers {
		for tag := range strings.SplitSeq(header, ",") {
			tag = label(strings.TrimSpace(tag))
			if tag == "" || slices.Contains(tags, tag) {
				continue
			}
			if len(tag) > maxTag || len(tags) == maxTags {
				return nil, chat.Invalid("x-gateway-tags", "may hold %d tags of %d bytes each", maxTags, maxTag)
			}
			tags = append(tags, tag)
		}
	}
	return tags, nil
}
