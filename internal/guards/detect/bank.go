package detect

import "strings"

const (
	minCardDigits = 12
	maxCardDigits = 19
)

// cardNumber returns the end of the card number that n starts with, or 0. An expiry date may follow it.
func (s *scan) cardNumber(n *number) int {
	start := n.groups[0].start
	if n.plus && n.groups[0].size() < 16 || n.count > 1 && s.at(start-1) == ' ' && start-1-s.skipBack(start-1, digit, 5) == 4 && n.groups[0].size() == 4 {
		return 0 // a phone number, or the middle of a table
	}
	for groups := min(n.count, 5); groups > 0; groups-- {
		if groups > 1 {
			shape, separator := n.shape(groups), n.groups[1].separator
			printed := shape == 4444 || shape == 44443 || shape == 465 || shape == 464 || shape == 4443 || shape == 445 || shape == 4441
			if !printed || separator == '.' || !n.separatedBy(separator, 1, groups) {
				continue
			}
		}
		digits := make([]byte, 0, maxDigits)
		for _, g := range n.groups[:groups] {
			digits = append(digits, s.text[g.start:g.end]...)
		}
		end := n.groups[groups-1].end
		if len(digits) < minCardDigits || len(digits) > maxCardDigits || !s.endsNumber(end) || !passesLuhn(digits) {
			continue
		}
		// One number in ten passes the checksum, so it must also be a network's, or be called a card.
		if isIssued(s.value(start, start+4), len(digits)) && !s.cued(start, 6, "id") ||
			s.cued(start, 32, "card cards cc credit debit pan visa mastercard maestro amex") {
			return s.add(Card, start, end)
		}
	}
	return 0
}

func passesLuhn(digits []byte) bool {
	sum := 0
	for i, c := range digits {
		d := int(c - '0')
		if (len(digits)-i)%2 == 0 {
			d = d*2%10 + d/5
		}
		sum += d
	}
	return sum > 0 && sum%10 == 0
}

// isIssued reports whether a large network issues numbers with these first four digits at this length.
func isIssued(prefix, length int) bool {
	within := func(low, high int) bool { return prefix >= low && prefix <= high }
	switch length {
	case 14: // Diners Club
		return within(3000, 3059) || within(3600, 3699) || within(3800, 3999)
	case 15: // American Express
		return within(3400, 3499) || within(3700, 3799)
	case 16: // Visa and Mastercard, Mir, JCB, and the range of Discover, UnionPay, RuPay and Maestro
		return within(4000, 5899) || within(2221, 2720) || within(2200, 2204) || within(3500, 3599) || within(6000, 6799)
	}
	return false
}

// ibanLengths has each country of the IBAN registry, with the length of its numbers.
const ibanLengths = "AD24 AE23 AL28 AT20 AZ28 BA20 BE16 BG22 BH22 BI27 BR29 BY28 CH21 CR22 CY28 CZ24 DE22 DJ27 DK18 DO28 " +
	"EE20 EG29 ES24 FI18 FK18 FO18 FR27 GB22 GE22 GI23 GL18 GR27 GT28 HN28 HR21 HU28 IE22 IL23 IQ23 IS26 IT27 JO30 " +
	"KW30 KZ20 LB28 LC32 LI21 LT20 LU20 LV21 LY25 MC27 MD24 ME22 MK19 MN20 MR27 MT31 MU30 NI28 NL18 NO15 OM23 PK24 " +
	"PL28 PS29 PT25 QA29 RO24 RS22 RU33 SA24 SC31 SD18 SE24 SI19 SK24 SM27 SO23 ST25 SV28 TL23 TN24 TR26 UA29 VA22 " +
	"VG24 XK20 YE30 "

// bankAccount returns the end of the IBAN at start, or 0. It may be printed in groups.
func (s *scan) bankAccount(start int) int {
	if s.skip(start, letter, 2) != start+2 || !is(s.at(start+3), digit) {
		return 0
	}
	country := [2]byte{s.text[start] &^ 0x20, s.text[start+1] &^ 0x20}
	row := strings.Index(ibanLengths, string(country[:]))
	if row < 0 {
		return 0
	}
	length := int(ibanLengths[row+2]-'0')*10 + int(ibanLengths[row+3]-'0')

	// ISO 7064: with its first four characters moved to the end, it leaves 1 when divided by 97.
	remainder, end := 0, start+4
	for range length - 4 {
		if c := s.at(end); c == ' ' || c == '-' {
			end++
		} else if c == 0xC2 && s.at(end+1) == 0xA0 {
			end += 2
		}
		if !is(s.at(end), alnum) {
			return 0
		}
		remainder = mod97(remainder, s.text[end])
		end++
	}
	for _, c := range s.text[start : start+4] {
		remainder = mod97(remainder, c)
	}
	if remainder != 1 || is(s.at(end), alnum) || classesIn(s.text[start:end])&letter == letter {
		return 0
	}
	return s.add(IBAN, start, end)
}

func mod97(remainder int, c byte) int {
	if is(c, digit) {
		return (remainder*10 + int(c-'0')) % 97
	}
	return (remainder*100 + int(c|0x20-'a') + 10) % 97
}
