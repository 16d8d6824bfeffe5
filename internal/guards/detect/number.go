package detect

// number is digits in groups, as cards, phone numbers and IPv4 addresses are written.
type number struct {
	start         int // with a + or ( before the digits
	plus, bracket bool
	count         int
	groups        [8]group
}

type group struct {
	start, end int
	separator  byte // the last byte before it
}

func (g group) size() int { return g.end - g.start }

// maxDigits is one more than any value has.
const maxDigits = 20

// number checks the digits at start, and returns the end of the value that it finds, or 0.
func (s *scan) number(start int) int {
	// Most numbers are short, and none of the values is.
	end := s.skip(start, digit, maxDigits)
	if end-start < minPhoneDigits && s.nextGroup(end) == 0 {
		return 0
	}
	before := s.at(start - 1)
	if before == '.' && is(s.at(start-2), digit) {
		return 0
	}
	n := number{start: start}
	if (before == '+' || before == '(') && !is(s.at(start-2), alnum) {
		n.plus, n.bracket = before == '+', before == '(' && s.at(end) == ')'
	}
	if n.plus || n.bracket {
		n.start--
	}
	digits := 0
	for i := start; i > 0 || n.count == 0; i = s.nextGroup(end) {
		end = s.skip(i, digit, maxDigits)
		n.groups[n.count] = group{i, end, s.at(i - 1)}
		digits += end - i
		if n.count++; n.count == len(n.groups) {
			break
		}
	}
	if s.ip {
		if end := s.ipv4(&n); end > 0 {
			return end
		}
	}
	if s.card && digits >= minCardDigits {
		if end := s.cardNumber(&n); end > 0 {
			return end
		}
	}
	if s.phone && digits >= minPhoneDigits {
		return s.phoneNumber(&n)
	}
	return 0
}

// nextGroup returns where the group of digits after the one that ends at i starts, or 0.
func (s *scan) nextGroup(i int) int {
	end := i
	if s.at(i) == ')' {
		i++
	}
	switch s.at(i) {
	case ' ', '-', '.':
		i++
	case 0xC2: // a no-break space
		if s.at(i+1) == 0xA0 {
			i += 2
		}
	}
	if s.at(i) == '(' && s.at(s.skip(i+1, digit, 4)) == ')' {
		i++
	}
	if i == end || !is(s.at(i), digit) {
		return 0
	}
	return i
}

// shape gives the sizes of the first groups as decimal digits: 334 for 555-010-0199. A size above 9 reads as 9.
func (n *number) shape(groups int) (shape int) {
	for _, g := range n.groups[:groups] {
		shape = shape*10 + min(g.size(), 9)
	}
	return shape
}

// separatedBy reports whether the same byte stands before each group from first up to last.
func (n *number) separatedBy(separator byte, first, last int) bool {
	for _, g := range n.groups[first:last] {
		if g.separator != separator {
			return false
		}
	}
	return true
}

func (s *scan) value(start, end int) (value int) {
	for _, c := range s.text[start:end] {
		value = value*10 + int(c-'0')
	}
	return value
}

// endsNumber reports whether digits that end at i stand alone, not in a name, a fraction or a time.
func (s *scan) endsNumber(i int) bool {
	c := s.at(i)
	return !is(c, alnum) && c != '_' && (c != '.' && c != '-' && c != ':' || !is(s.at(i+1), digit))
}
