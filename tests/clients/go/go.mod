module clients

go 1.25

require github.com/valkey-io/valkey-go v1.0.80
