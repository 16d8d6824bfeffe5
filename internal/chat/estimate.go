package chat

// An exact count costs sixty times as much as forwarding the request, so tokens
// are estimated before a call and settled to the provider's count after it.
const (
	// BytesPerToken is the size of a typical token of text.
	BytesPerToken    = 4
	tokensPerMessage = 4
	tokensPerImage   = 1000
	// A page of a PDF is about 50 KB of base64 and 1,500 tokens.
	documentBytesPerToken = 32
)

// EstimateTokens estimates the tokens in so many bytes of text.
func EstimateTokens(size int) int { return (size + BytesPerToken - 1) / BytesPerToken }

// WithMargin adds to a count the 30% by which an estimate may be off.
func WithMargin(tokens int) int { return tokens + tokens*3/10 }

// EstimatePrompt estimates the request's input tokens.
func (r *Request) EstimatePrompt() int {
	if r.Operation == Embed {
		return estimateInputs(r.Inputs)
	}
	if !r.Operation.Converses() {
		return r.Expected.Prompt
	}
	size := len(r.Format.Schema.Raw())
	for i := range r.Tools {
		t := &r.Tools[i]
		size += len(t.Name) + len(t.Description) + len(t.Parameters.Raw())
	}
	return EstimateTokens(size) + EstimateMessages(r.Messages)
}

// Estimate estimates the input's tokens, unless they are known.
func (in Input) Estimate() int { return in.Tokens + EstimateTokens(len(in.Text)) }

func estimateInputs(inputs []Input) int {
	tokens := tokensPerMessage // For the special tokens that models add.
	for _, input := range inputs {
		tokens += input.Estimate()
	}
	return tokens
}

// EstimateMessages estimates the tokens of some messages.
func EstimateMessages(messages []Message) (tokens int) {
	for i := range messages {
		tokens += tokensPerMessage + estimateParts(messages[i].Parts)
	}
	return tokens
}

func estimateParts(parts []Part) (tokens int) {
	for i := range parts {
		switch p := &parts[i]; p.Kind {
		case ImagePart:
			tokens += tokensPerImage
		case DocumentPart:
			tokens += max(tokensPerImage, len(p.Media.Base64)/documentBytesPerToken)
		case OpaquePart:
			tokens += len(p.Seal.Data.Raw()) / documentBytesPerToken
		default:
			tokens += EstimateTokens(len(p.Name) + len(p.Text) + len(p.Object.Raw()))
			if p.Content != nil {
				tokens += estimateParts(p.Content)
			}
		}
	}
	return tokens
}
