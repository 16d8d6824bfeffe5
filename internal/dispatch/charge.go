package dispatch

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/panics"
	"drover/internal/providers"
)

// maxUpstreamName bounds what a step quotes of the provider's names.
const maxUpstreamName = 256

// charge bills one attempt, whether or not it succeeded, with a step for each model that ran.
func (a *attempts) charge(d *config.Deployment, u chat.Usage, receipt *providers.Receipt, err error, start time.Time) billing.Cost {
	answered := d
	if slices.ContainsFunc(a.named, func(n namedModel) bool { return n.role != beside }) {
		answered = ranAs(receipt.Model, d, a.named)
	}
	if u.Estimated && u.Mode == "" && d.Price != nil { // The reply ended before it said which tier served.
		req, _ := d.WithPreset(a.Request)
		u.Mode = askedMode(req.Field, d.Price)
	}
	total := billing.Known(0)
	for _, aside := range receipt.Asides {
		ran := ranAs(aside.Model, d, a.named)
		s := a.modelStep(ran, d, aside.Usage, receipt.RequestID)
		s.Detail = aside.Role
		if aside.Waived {
			waive(&s)
		}
		a.Bill.ChargeAside(s, start)
		a.Telemetry.Used(ran, &s)
		total = total.Plus(s.Cost)
	}

	s := a.modelStep(answered, d, u, receipt.RequestID)
	switch {
	case receipt.Waived:
		waive(&s)
	case receipt.Charged.Known && (answered.Price == nil || answered.GuessedPrice) && len(receipt.Asides) == 0:
		s.Cost, s.Estimated = receipt.Charged, u.Estimated
	}
	if e, ok := errors.AsType[*chat.Error](err); ok {
		s.Status, s.Detail = e.Status, e.Error()
	} else if _, panicked := errors.AsType[*panics.Error](err); panicked {
		s.Status = http.StatusInternalServerError
	} else if err != nil {
		s.Status = billing.StatusHungUp
	}
	a.Bill.Charge(s, start)
	a.Telemetry.Called(answered, &s)
	return total.Plus(s.Cost)
}

// modelStep prices what a model ran. One without a price is estimated at
// that of the model asked for, since an unknown cost would escape a budget.
func (a *attempts) modelStep(ran, asked *config.Deployment, u chat.Usage, requestID string) billing.Step {
	priced := ran
	if ran.Price == nil {
		priced = asked
	}
	u.Region = cmp.Or(u.Region, ran.Region)
	u.Estimated = u.Estimated || (priced.GuessedPrice || priced != ran) && u.Counts() != chat.Counts{}
	return billing.Step{
		Kind: billing.ModelStep, Model: billing.Clip(ran.Model.Name, maxUpstreamName), Provider: ran.Provider.Name,
		UpstreamModel: billing.Clip(ran.UpstreamModel, maxUpstreamName), UpstreamID: billing.Clip(requestID, maxUpstreamName),
		Status: http.StatusOK, Usage: &u, Cost: priced.Cost(u, a.Bill.Time),
	}
}

func waive(s *billing.Step) {
	s.Cost, s.Detail = billing.Known(0), "declined, which the provider does not charge for"
}

// inPricedUnits adds estimates where the reply counts only in units that the model is
// not priced in, such as tokens for a price by the minute. Or the call would be free.
func (a *attempts) inPricedUnits(u chat.Usage, d *config.Deployment) chat.Usage {
	expected := a.Request.Expected
	if expected == (chat.Usage{}) || u.Counts() == (chat.Counts{}) || d.Cost(u, a.Bill.Time).Amount > 0 || d.Cost(expected, a.Bill.Time).Amount == 0 {
		return u
	}
	return u.Or(expected)
}
