package detect

const (
	minPhoneDigits = 7
	maxPhoneDigits = 15 // E.164

	phoneLabels = "phone phones telephone tel mobile fax whatsapp msisdn cellphone telefon telefono"
	phoneCues   = phoneLabels + " call called calling dial cell sms text contact reach desk office messages answering"
)

// phoneNumber returns the end of the phone number that n starts with, or 0.
func (s *scan) phoneNumber(n *number) int {
	if !n.plus && n.count > 1 && n.shape(2) == 11 {
		return 0
	}
	// What follows after a space may be something else, such as a time or another number.
	for groups := n.count; groups > 0; groups-- {
		whole := groups == n.count
		if !whole && n.groups[groups].separator != ' ' {
			continue
		}
		end := s.extensionEnd(n.groups[groups-1].end)
		if s.endsNumber(end) && s.isPhone(n, groups, whole, end) {
			return s.add(Phone, n.start, end)
		}
	}
	return 0
}

func (s *scan) extensionEnd(i int) int {
	if s.at(i) == 'x' && is(s.at(i+1), digit) {
		return s.skip(i+1, digit, 5)
	}
	return i
}

func (s *scan) isPhone(n *number, groups int, whole bool, end int) bool {
	digits := 0
	for _, g := range n.groups[:groups] {
		digits += g.size()
	}
	if digits < minPhoneDigits || digits > maxPhoneDigits || s.isDateOrFraction(n, groups) {
		return false
	}
	first, shape := s.text[n.groups[0].start], n.shape(groups)
	switch {
	case n.plus && first == '1' && digits == 11 && (groups > 1 || s.text[n.start+2] >= '2'):
		return true
	case n.plus && first > '1' && (groups == 1 && digits >= 11 && digits <= 13 || groups > 1 && digits >= 9 && digits <= 14):
		return true
	case isNorthAmerican(n, groups, shape):
		return true
	case !whole || is(s.at(n.start-2), digit) && s.at(n.start-1) == ' ' && !n.bracket:
		return false // part of a row of numbers
	case groups == 1:
		return s.cued(n.start, 20, phoneLabels) || digits >= 10 && digits <= 11 && s.cued(n.start, 12, "call dial sms")
	case s.isNational(n, groups, digits):
		return true
	}
	label := s.skip(end, blank|joiner, 1)
	return digits <= 13 && (s.cued(n.start, 24, phoneCues) || oneOf(s.text[label:s.skip(label, letter, 8)], "office fax mobile cell"))
}

func (s *scan) isDateOrFraction(n *number, groups int) bool {
	if groups >= 3 && n.groups[1].separator != ' ' && n.groups[1].separator == n.groups[2].separator {
		if shape := n.shape(3); shape == 422 || shape == 224 || shape == 324 && groups == 3 { // The last is a social security number.
			return true
		}
	}
	for i := 1; i < groups; i++ {
		if n.groups[i].separator == '.' {
			// Dots divide the whole of a phone number, and not as they do an IP address.
			return groups < 3 || !n.separatedBy('.', 2, groups) || groups == 4 && !n.plus && n.groups[3].size() < 4
		}
	}
	return false
}

// isNorthAmerican accepts (555) 010-0199, 555-010-0199 and 555.010.0199, also after 1 or 001.
func isNorthAmerican(n *number, groups, shape int) bool {
	if shape != 334 && shape != 1334 && shape != 3334 {
		return false
	}
	area, exchange, line := n.groups[groups-3], n.groups[groups-2], n.groups[groups-1]
	return n.bracket || area.separator == '(' && groups == 4 || line.separator != ' ' && line.separator == exchange.separator
}

// isNational accepts an area code that brackets or a trunk prefix of 0 mark, as in 020 7946 0958.
func (s *scan) isNational(n *number, groups, digits int) bool {
	area := n.groups[0]
	if digits < 10 || digits > 11 || area.size() < 2 || area.size() > 5 || n.groups[1].size() < 2 {
		return false
	}
	trunk := s.text[area.start] == '0' && s.text[area.start+1] != '0'
	// Five pairs with spaces between them are as often a dump of bytes.
	dump := n.shape(groups) == 22222 && n.groups[1].separator == ' '
	return n.bracket && groups > 2 && n.groups[1].separator != '(' || trunk && !dump && groups > 2 && n.separatedBy(n.groups[1].separator, 1, groups)
}
