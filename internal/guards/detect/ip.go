package detect

// ipv4 returns the end of the address that n is, or 0.
func (s *scan) ipv4(n *number) int {
	if n.count < 4 || n.plus {
		return 0
	}
	var octets [4]int
	for i, g := range n.groups[:4] {
		octets[i] = s.value(g.start, min(g.end, g.start+4))
		if i > 0 && g.separator != '.' || octets[i] > 255 || g.size() > 1 && s.text[g.start] == '0' {
			return 0
		}
	}
	start, end := n.groups[0].start, n.groups[3].end
	after, next := s.at(end), s.at(end+1)
	if is(after, letter) || after == '.' && is(next, digit) || after == '-' && is(next, letter) || !namesHost(octets) {
		return 0
	}
	if s.at(start-1) == '=' && (s.at(start-2) == '=' || s.at(start-2) == '>') || s.cued(start, 12, "version ver section sec oid identifier") {
		return 0
	}
	// Small numbers are more often a version or a section, unless the text says otherwise.
	a, b, c, d := octets[0], octets[1], octets[2], octets[3]
	if a != 10 && a < 30 && max(b, c, d) < 50 && (a != b || b != c || c != d) {
		withPort := after == ':' && is(next, digit)
		if !withPort && !s.cued(start, 20, "ip ips addr address host server client dns nameserver ping ssh http https") {
			return 0
		}
	}
	return s.add(IP, start, end)
}

// namesHost leaves out what is the same everywhere: networks, broadcasts, masks, loopback, link-local,
// multicast, and the ranges that RFC 5737 keeps for documentation.
func namesHost(octets [4]int) bool {
	switch [3]int(octets[:3]) {
	case [3]int{192, 0, 2}, [3]int{198, 51, 100}, [3]int{203, 0, 113}:
		return false
	}
	first := octets[0]
	return first != 0 && first != 127 && first < 224 && octets[3] != 0 && octets[3] != 255 && (first != 169 || octets[1] != 254)
}

// ipv6 returns the end of the address whose first colon is at colon, or 0.
func (s *scan) ipv6(colon int) int {
	start := s.skipBack(colon, hexDigit, 4)
	if is(s.at(start-1), alnum) {
		return 0
	}
	if label := s.skipBack(start-1, hexDigit, 4); s.at(start-1) == ':' && !is(s.at(label-1), alnum) && (label < start-1 || s.at(label-1) == ':') {
		return 0 // the middle of something longer
	}
	end, groups, widest, compressed := colon, 1, colon-start, false
	for groups <= 8 && s.at(end) == ':' {
		from := end + 1
		if s.at(from) == ':' && !compressed {
			from, compressed = from+1, true
		}
		to := s.skip(from, hexDigit, 4)
		if to == from && from == end+2 {
			return 0 // a network
		}
		if to == from {
			break
		}
		end, groups, widest = to, groups+1, max(widest, to-from)
	}
	if is(s.at(end), alnum) || s.at(end) == '.' && is(s.at(end+1), digit) {
		return 0
	}
	address := s.text[start:end]
	// With "::" it could be a slice or a C++ name, so it must lie in a range that is in use.
	first := address[0] | 0x20
	inUse := colon-start == 4 && (first == '2' || first == 'f' && oneOf(address[:2], "fc fd fe"))
	valid := groups == 8 && !compressed && widest > 2 && first != '0' && !oneOf(address[:2], "ff") || compressed && groups >= 3 && groups < 8 && inUse
	if !valid || oneOf(address[:min(9, len(address))], "2001:db8: 2001:0db8") {
		return 0
	}
	return s.add(IP, start, end)
}
