package console

import (
	"fmt"
	"html"
	"net/http"
)

const refusalPage = `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Not signed in · Drover</title>
    <link rel="icon" href="/console/logo.svg">
    <link rel="stylesheet" href="/console/css/theme.css">
    <link rel="stylesheet" href="/console/css/layout.css">
  </head>
  <body>
    <main class="sign-in">
      <section class="card stack">
        <h1>You are not signed in</h1>
        <p role="alert">The cause: %s.</p>
        <a href="/console">Back to the console</a>
      </section>
    </main>
  </body>
</html>
`

// RefuseSignIn shows a browser why it was not signed in. It is a page of
// its own, since the console would have to believe a cause in its address.
func RefuseSignIn(w http.ResponseWriter, status int, cause string) {
	protect(w.Header())
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	fmt.Fprintf(w, refusalPage, html.EscapeString(cause))
}
