package record

// Clashes reports whether two sets of different types cannot share a name. It is Type.Clashes, except that a proxied
// CNAME is served as the proxy's addresses, and so may stand beside other data such as MX or TXT.
func (s *Set) Clashes(other *Set) bool {
	return s.Type.Clashes(other.Type) && !s.proxiedBeside(other.Type) && !other.proxiedBeside(s.Type)
}

// proxiedBeside reports whether s is a proxied CNAME, and the other type neither gives an address nor sends queries elsewhere.
func (s *Set) proxiedBeside(other Type) bool {
	return s.Type == CNAME && s.IsProxied() && !other.IsAddress() && other != NS && other != DS && other != DNAME
}
