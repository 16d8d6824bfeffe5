//go:build console

package console

import "testing"

func TestASessionBudgetIsSetInTheFormAndShownOnTheRun(t *testing.T) {
	s := startSite(t)
	b := signedIn(t, s.Gateway)
	b.click("Keys")
	b.click("Create key")
	b.fill("name", "agent")
	b.fill("session_budget", "2.5")
	b.click("Create")
	b.sees("dialog", "The secret of agent")
	secret := b.text("#secret")
	b.click("Done")
	b.sees("tr", "agent", "Each run: $2.50")

	s.Record(s.Chat(`{"model":"small","messages":[{"role":"user","content":"go"}]}`, "Authorization", "Bearer "+secret, "X-Session-Id", "job").Want(200).Header)
	b.visit("session?id=job")
	b.sees(".meter", "of $2.50")
}
