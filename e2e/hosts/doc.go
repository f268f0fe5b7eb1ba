// Package hosts tests clusters that span hosts, each in a network namespace of its
// own. That takes root and iproute2, so the tests are behind the build tag "interop".
package hosts
