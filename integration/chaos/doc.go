// Package chaos runs client processes against five Redis servers under a seeded
// schedule of faults, and checks what they did. See docs/chaos.md.
package chaos
