// The client program for valkey-go.
package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"time"

	"github.com/valkey-io/valkey-go"
)

func connect() valkey.Client {
	options := valkey.ClientOption{InitAddress: []string{net.JoinHostPort(os.Args[1], os.Args[2])}}
	if os.Args[4] == "tuned" {
		options.ClusterOption.ShardsRefreshInterval = time.Second
	}
	client, err := valkey.NewClient(options)
	if err != nil {
		log.Fatal(err)
	}
	return client
}

func repeat(workload string, pause time.Duration, work func() error) {
	for ; ; time.Sleep(pause) {
		if err := work(); err != nil && !valkey.IsValkeyNil(err) {
			fmt.Printf("%s error %v\n", workload, err)
			time.Sleep(100 * time.Millisecond)
		} else if workload != "pubsub" {
			fmt.Printf("%s ok\n", workload)
		}
	}
}

func main() {
	interval, err := time.ParseDuration(os.Args[3] + "ms")
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	tags := []string{"a", "b", "c"}
	messages := make(chan string)
	client, subscriber := connect(), connect()
	for _, tag := range tags {
		key := "valkey-go:{" + tag + "}"
		blocker := connect()
		go repeat("commands", interval, func() error {
			return client.Do(ctx, client.B().Incr().Key(key).Build()).Error()
		})
		go repeat("blocking", 0, func() error {
			return blocker.Do(ctx, blocker.B().Blpop().Key(key+":list").Timeout(2).Build()).Error()
		})
		go repeat("pubsub", interval, func() error {
			return client.Do(ctx, client.B().Spublish().Channel(key).Message("hello").Build()).Error()
		})
		go func() {
			for {
				subscribe := subscriber.B().Ssubscribe().Channel(key).Build()
				err := subscriber.Receive(ctx, subscribe, func(valkey.PubSubMessage) { messages <- key })
				if os.Args[4] != "tuned" {
					fmt.Printf("pubsub error the subscription ended: %v\n", err)
					return
				}
				time.Sleep(100 * time.Millisecond)
			}
		}()
	}
	heard := map[string]bool{}
	for key := range messages {
		if heard[key] = true; len(heard) == len(tags) {
			clear(heard)
			fmt.Println("pubsub ok")
		}
	}
}
