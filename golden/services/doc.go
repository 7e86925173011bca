// Package services tests skills and logins through the real binaries.
package services
