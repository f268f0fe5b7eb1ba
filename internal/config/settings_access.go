package config

import "time"

// CertificateLife is read by namenodes.
var CertificateLife = declare("gofs.certificate.life", "2160h", duration(time.Hour, time.Second),
	"How long a host's certificate lasts. Hosts renew theirs after a third of that.")
