package rawjson

import "bytes"

// byteAt returns 0, which no rule accepts, past the end.
func byteAt(data []byte, i int) byte {
	if i < len(data) {
		return data[i]
	}
	return 0
}

func isDigit(c byte) bool { return c-'0' < 10 }

func isHex(c byte) bool { return isDigit(c) || (c|0x20)-'a' < 6 }

func skipSpace(data []byte, i int) int {
	for i < len(data) && data[i] <= ' ' && (data[i] == ' ' || data[i] == '\n' || data[i] == '\t' || data[i] == '\r') {
		i++
	}
	return i
}

// scanString checks the string that opens at i, and returns where it ends.
func scanString(data []byte, i int) (int, *SyntaxError) {
	for i++; ; {
		i = vectorSpecial(data, i)
		switch byteAt(data, i) {
		case '"':
			return i + 1, nil
		case '\\':
			size := escapeSize(data, i)
			if size == 0 {
				return 0, &SyntaxError{i, "invalid escape in a string"}
			}
			i += size
		default:
			return 0, expected(data, i, "a closing quote or an escape")
		}
	}
}

// unescaped maps the letter of a short escape to the byte that it stands for.
var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// escapeSize returns the length of the escape at i, or 0 if it is invalid.
func escapeSize(data []byte, i int) int {
	switch c := byteAt(data, i+1); {
	case unescaped[c] != 0:
		return 2
	case c == 'u' && i+5 < len(data) && isHex(data[i+2]) && isHex(data[i+3]) && isHex(data[i+4]) && isHex(data[i+5]):
		return 6
	}
	return 0
}

func scanNumber(data []byte, i int) (end int, err *SyntaxError) {
	if data[i] == '-' {
		i++
	}
	if byteAt(data, i) == '0' {
		i++
	} else if i, err = scanDigits(data, i); err != nil {
		return 0, err
	}
	if byteAt(data, i) == '.' {
		if i, err = scanDigits(data, i+1); err != nil {
			return 0, err
		}
	}
	if byteAt(data, i)|0x20 != 'e' {
		return i, nil
	}
	if i++; byteAt(data, i) == '+' || byteAt(data, i) == '-' {
		i++
	}
	return scanDigits(data, i)
}

func scanDigits(data []byte, i int) (int, *SyntaxError) {
	if !isDigit(byteAt(data, i)) {
		return 0, expected(data, i, "a digit")
	}
	for isDigit(byteAt(data, i)) {
		i++
	}
	return i, nil
}

func scanWord(data []byte, i int) (int, *SyntaxError) {
	for _, word := range [...]string{"null", "true", "false"} {
		if bytes.HasPrefix(data[i:], []byte(word)) {
			return i + len(word), nil
		}
	}
	return 0, expected(data, i, "a JSON value")
}
