package config

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strconv"
	"strings"
	"time"
)

func text(value string) (string, error) { return value, nil }

func integer(low, high int) func(string) (int, error) {
	return func(value string) (int, error) {
		n, err := strconv.Atoi(strings.TrimSpace(value))
		if err != nil || n < low || n > high {
			return 0, fmt.Errorf("expected a whole number from %d to %d", low, high)
		}
		return n, nil
	}
}

// size reads a number of bytes, with Hadoop's binary suffixes k, m, g, t and p.
func size(low int64) func(string) (int64, error) {
	return func(value string) (int64, error) {
		value = strings.ToLower(strings.TrimSpace(value))
		shift := 0
		if value != "" {
			if power := strings.IndexByte("kmgtp", value[len(value)-1]); power >= 0 {
				value, shift = value[:len(value)-1], 10*(power+1)
			}
		}
		n, err := strconv.ParseInt(value, 10, 64)
		if err != nil || n < 0 || n > math.MaxInt64>>shift || n<<shift < low {
			return 0, fmt.Errorf("expected a size of at least %d bytes, such as 1048576 or 64m", low)
		}
		return n << shift, nil
	}
}

// ParseSize reads a number as the settings that are sizes take it.
func ParseSize(value string) (int64, error) { return size(0)(value) }

func blockSize(value string) (int64, error) {
	n, err := size(ChunkSize)(value)
	if err == nil && (n%ChunkSize != 0 || n > MaxBlockSize) {
		return 0, fmt.Errorf("a block size must be a multiple of %d, and at most %dg", ChunkSize, MaxBlockSize>>30)
	}
	return n, err
}

// ParseLife reads a time above zero, as settings do, but insists on its unit.
func ParseLife(value string) (time.Duration, error) { return duration(0, time.Millisecond)(value) }

// duration reads a time such as 500ms, 2h or 7d. A bare number is in unit.
func duration(unit, low time.Duration) func(string) (time.Duration, error) {
	return func(value string) (time.Duration, error) {
		value = strings.ToLower(strings.TrimSpace(value))
		d, err := time.ParseDuration(value)
		scale := unit
		if days, ok := strings.CutSuffix(value, "d"); ok {
			value, scale = days, 24*time.Hour
		}
		if n, bare := strconv.ParseFloat(value, 64); bare == nil && math.Abs(n*float64(scale)) < math.MaxInt64 {
			d, err = time.Duration(n*float64(scale)), nil
		}
		if err != nil || d < low {
			return 0, fmt.Errorf("expected a time of at least %s, such as 30s or 2h", low)
		}
		return d, nil
	}
}

func umask(value string) (fs.FileMode, error) {
	n, err := strconv.ParseUint(octalUmask(strings.TrimSpace(value)), 8, 9)
	if err != nil {
		return 0, errors.New("expected an octal mask such as 022")
	}
	return fs.FileMode(n), nil
}

// octalUmask translates Hadoop's other way to write a mask, which lists what is
// allowed: "u=rwx,g=rx,o=" is 027. Anything else is returned as it is.
func octalUmask(value string) string {
	mask := 0o777
	for clause := range strings.SplitSeq(value, ",") {
		who, allowed, ok := strings.Cut(strings.TrimSpace(clause), "=")
		if !ok || strings.Trim(who, "ugoa") != "" || strings.Trim(allowed, "rwx") != "" {
			return value
		}
		if who == "" || strings.Contains(who, "a") {
			who = "ugo"
		}
		for _, class := range who {
			for _, right := range allowed {
				mask &^= 1 << (3*strings.IndexRune("ogu", class) + strings.IndexRune("xwr", right))
			}
		}
	}
	return fmt.Sprintf("%03o", mask)
}
