package cluster

import "strings"

// Slots is the number of slots in a Cluster.
const Slots = 16384

// Slot returns a key's slot in a Cluster.
func Slot(key string) int {
	if _, rest, opened := strings.Cut(key, "{"); opened {
		if end := strings.IndexByte(rest, '}'); end > 0 {
			key = rest[:end]
		}
	}
	var crc uint16
	for i := range len(key) {
		crc = crc<<8 ^ crcTable[byte(crc>>8)^key[i]]
	}
	return int(crc % Slots)
}

// crcTable is for CRC-16/XMODEM, which the standard library lacks.
var crcTable = func() (table [256]uint16) {
	for i := range table {
		crc := uint16(i) << 8
		for range 8 {
			crc = crc<<1 ^ crc>>15*0x1021
		}
		table[i] = crc
	}
	return table
}()
