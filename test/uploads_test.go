package test

import (
	"io"
	"mime/multipart"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"drover/test/fake"
	"drover/test/harness"
)

const transcriptions = "/v1/audio/transcriptions"

// formOf takes names and values in turn. A name such as file@a.mp3 is a file's.
func formOf(pairs ...string) (body, contentType string) {
	var text strings.Builder
	w := multipart.NewWriter(&text)
	for i := 0; i < len(pairs); i += 2 {
		if field, filename, isFile := strings.Cut(pairs[i], "@"); isFile {
			file, _ := w.CreateFormFile(field, filename)
			_, _ = io.WriteString(file, pairs[i+1])
		} else {
			_ = w.WriteField(field, pairs[i+1])
		}
	}
	_ = w.Close()
	return text.String(), w.FormDataContentType()
}

func postForm(g *harness.Gateway, path string, pairs ...string) *harness.Reply {
	body, contentType := formOf(pairs...)
	return g.Post(path, body, "Content-Type", contentType)
}

func TestUploadsAreBilledByCountOrEstimate(t *testing.T) {
	t.Parallel()
	g, _ := serveMedia(t, "", fake.Media)
	tenSeconds := strings.Repeat("\xff", 160_000)
	fiveSeconds := "RIFF....WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\x80\x3e\x00\x00\x00\x7d\x00\x00" + tenSeconds[32:]
	for _, tt := range []struct{ path, model, audio, field, value, has, cost, estimated string }{
		{transcriptions, "whisper", tenSeconds, "language", "de", `"text":"a.mp3 of 160000"`, "0.003", "false"},
		{transcriptions, "whisper", tenSeconds, "stream", "true", `{"text":"a.mp3 of 160000"`, "0.003", "false"},
		{transcriptions, "whisper", tenSeconds, "response_format", "srt", "a.mp3 of 160000\n", "0.001", "true"},
		{transcriptions, "whisper", fiveSeconds, "response_format", "text", "a.mp3 of 160000\n", "0.0005", "true"},
		{transcriptions, "scribe", tenSeconds, "stream", "true", `"delta":"a.mp3 of 160000"`, "0.000825", "false"},
		{transcriptions, "by-minute", tenSeconds, "prompt", "Grüße", "a.mp3 of 160000", "0.01", "true"},
		{"/v1/audio/translations", "whisper", tenSeconds, "temperature", "0", "a.mp3 of 160000", "0.001", "true"},
	} {
		reply := postForm(g, tt.path, "file@a.mp3", tt.audio, "model", tt.model, tt.field, tt.value).Want(200)
		if !strings.Contains(reply.Body, tt.has) {
			t.Errorf("%s with %s gave %q", tt.model, tt.value, reply.Body)
		}
		g.Record(reply.Header).Want(200, "cost_usd", tt.cost, "estimated", tt.estimated)
	}
	reply := postForm(g, "/v1/images/edits", "model", "flux", "prompt", "a", "n", "2", "image[]@a.png", "a", "image[]@b.png", "b", "mask@m.png", "m")
	g.Record(reply.Want(200, "data.#", "2").Header).Want(200, "api", "image_edits", "images", "2", "cost_usd", "0.08")
}

func TestUploadSurvivesARetryAndLeavesNoFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	g, up := serveMedia(t, "data_dir: "+dir, harness.JSON(503, `{}`), fake.Media)
	audio := strings.Repeat("\x00\xff\r\n--", 500_000)
	postForm(g, transcriptions, "model", "whisper", "timestamp_granularities[]", "word", "timestamp_granularities[]", "segment", "file@a.mp3", audio).
		Want(200, "text", "a.mp3 of 3000000", "header:x-gateway-attempts", "2")
	for _, seen := range up.Seen() {
		if !strings.Contains(seen.Text, audio) || !strings.Contains(seen.Text, "\r\n0.25\r\n") ||
			strings.Count(seen.Text, "timestamp_granularities[]") != 2 || seen.ContentLength != int64(len(seen.Text)) {
			t.Errorf("attempt %d did not get the whole form", seen.Number)
		}
	}
	harness.Eventually(t, "the upload is gone", func() bool {
		left, _ := filepath.Glob(filepath.Join(dir, "upload-*"))
		return len(left) == 0
	})
}

func TestFormCannotNameASecondModel(t *testing.T) {
	t.Parallel()
	g, up := serveMedia(t, "keys: [{name: k, key: any-key, models: [whisper]}]", fake.Media)
	for _, name := range []string{"model", "Model", "MODEL", "model[]", "Model[0]", "model ", "[model]", "mode%6c", "model@m.txt", "models[]"} {
		postForm(g, transcriptions, "model", "whisper", name, "scribe", "file@a.mp3", "a").Want(400)
	}
	postForm(g, transcriptions, "model", "scribe", "file@a.mp3", "a").Want(403)
	if calls := len(up.Seen()); calls > 0 {
		t.Errorf("%d refused requests went upstream", calls)
	}
}

func TestBadUploadsAreRefused(t *testing.T) {
	t.Parallel()
	g, up := serveMedia(t, "", fake.Media)
	postForm(g, transcriptions, "model", "whisper").Want(400, "error.param", "file")
	postForm(g, transcriptions, "file@a.mp3", "a").Want(400, "error.param", "model")
	postForm(g, transcriptions, "model", "whisper", "file@a.mp3", "a", "file@b.mp3", "b").Want(400, "error.param", "file")
	postForm(g, "/v1/images/edits", "model", "flux", "prompt", "a", "n", "1e3", "image@a.png", "a").Want(400, "error.param", "n")
	g.Post(transcriptions, `{"model":"whisper"}`).Want(400, "error.code", "invalid_form")
	body, contentType := formOf("model", "whisper", "file@a.mp3", "audio")
	g.Post(transcriptions, body[:len(body)-20], "Content-Type", contentType).Want(400, "error.code", "invalid_form")

	body, contentType = formOf("model", "whisper", "file@a.mp3", strings.Repeat("a", 32<<20))
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, g.URL+transcriptions, io.MultiReader(strings.NewReader(body))) // Of unknown length.
	req.Header = http.Header{"Content-Type": {contentType}, "Authorization": {"Bearer " + g.Key}}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusRequestEntityTooLarge || len(up.Seen()) > 0 {
		t.Errorf("status %d, after %d calls", resp.StatusCode, len(up.Seen()))
	}
}
