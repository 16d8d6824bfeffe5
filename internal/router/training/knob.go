package training

import ("os";"strconv")

func knob(n string, d float64) float64 { if f, err := strconv.ParseFloat(os.Getenv("K"+n), 64); err == nil { return f }; return d }
