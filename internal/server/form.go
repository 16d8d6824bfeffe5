package server

import (
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/server/dialect"
)

// maxFormText bounds all of a form's fields that are not files.
const maxFormText = 1 << 20

// formName leaves out whatever a provider's parser might trim or decode into another name.
var formName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\w[\w.-]{0,127}(\[[\w.-]{0,64}\]){0,4}$`)
})

// form is a multipart body. Its files lie one after another on disk, where each attempt reads them anew.
type form struct {
	dir   string
	spill *os.File
	size  int64
	files []chat.File

	names    []string
	values   map[string][]string
	textSize int
}

func isForm(r *http.Request) bool {
	kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")) // What cannot be read is no form.
	return kind == "multipart/form-data"
}

// read returns the form's texts as a JSON object, in which a repeated field is an array.
func (f *form) read(r *http.Request) (rawjson.Value, *chat.Error) {
	if r.ContentLength > maxBody {
		return rawjson.Value{}, bodyTooLarge()
	}
	if err := checkEncoding(r); err != nil {
		return rawjson.Value{}, err
	}
	meterOf(r).spills()
	if err := f.readParts(r); err != nil {
		return rawjson.Value{}, bodyFailure(err, chat.Errorf(http.StatusBadRequest, "invalid_form", "the request body is not a whole multipart form: %.200v", err))
	}
	w := new(rawjson.Writer).Object()
	for _, name := range f.names {
		values := f.values[name]
		if len(values) == 1 {
			w.Key(name).String(values[0])
			continue
		}
		w.Key(name).Array()
		for _, value := range values {
			w.String(value)
		}
		w.EndArray()
	}
	return rawjson.MustParse(string(w.EndObject().Bytes())), nil
}

func (f *form) readParts(r *http.Request) error {
	_, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type")) // isForm has read it.
	body := http.MaxBytesReader(nil, r.Body, maxBody)
	parts := multipart.NewReader(body, params["boundary"])
	f.values = map[string][]string{}
	for range dialect.MaxFields + 1 {
		part, err := parts.NextPart()
		switch {
		case err == io.EOF: //nolint:errorlint // A form that is cut short wraps io.EOF.
			_, err = io.Copy(io.Discard, body) // The connection is kept only once its body has been read.
			return err
		case err != nil:
		case !formName().MatchString(part.FormName()):
			err = chat.Errorf(http.StatusBadRequest, "invalid_form", "%.80q is not a name that a form's field may have", part.FormName())
		case part.FileName() == "":
			err = f.addText(part)
		default:
			err = f.addFile(part)
		}
		if err != nil {
			return err
		}
	}
	return chat.Errorf(http.StatusBadRequest, "invalid_form", "a form may have %d fields", dialect.MaxFields)
}

func (f *form) addText(part *multipart.Part) error {
	name := part.FormName()
	text, err := io.ReadAll(io.LimitReader(part, int64(maxFormText-f.textSize+1)))
	f.textSize += len(text)
	switch {
	case err != nil:
		return err
	case f.textSize > maxFormText:
		return chat.Invalid(name, "takes the form's text past %d MiB; a file needs a filename", maxFormText>>20)
	case !utf8.Valid(text):
		return chat.Invalid(name, "is not UTF-8; a file needs a filename")
	case f.values[name] == nil:
		f.names = append(f.names, name)
	}
	f.values[name] = append(f.values[name], string(text))
	return nil
}

func (f *form) addFile(part *multipart.Part) (err error) {
	if strings.ContainsFunc(part.FileName(), unicode.IsControl) {
		return chat.Invalid(part.FormName(), "has a control character in its filename")
	}
	if f.spill == nil {
		if f.spill, err = os.CreateTemp(f.dir, "upload-"); err != nil {
			return cannotSpill()
		}
		// Without a name, the file cannot outlive even a process that is killed.
		_ = os.Remove(f.spill.Name())
	}
	size, err := io.Copy(f.spill, part)
	if _, isDisk := errors.AsType[*os.PathError](err); isDisk {
		return cannotSpill()
	}
	f.files = append(f.files, chat.File{
		Field: part.FormName(), Name: part.FileName(), ContentType: part.Header.Get("Content-Type"),
		Content: io.NewSectionReader(f.spill, f.size, size),
	})
	f.size += size
	return err
}

func cannotSpill() *chat.Error {
	return chat.Errorf(http.StatusServiceUnavailable, chat.CodeUnavailable, "the gateway cannot write the upload to its data_dir")
}

func (f *form) close() {
	if f.spill != nil {
		_ = f.spill.Close()           // Nothing in it is wanted any more.
		_ = os.Remove(f.spill.Name()) // Windows removes no file while it is open.
	}
}
