// Package doctor tests, on real servers, that Health and the doctor command pass only if a
// lock can be had, and name the cause if it cannot.
package doctor
