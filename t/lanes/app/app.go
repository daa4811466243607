package main

import (
	"log"
	"net"
	"net/http"
	"os"
	"time"
)

func has(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

func main() {
	body, _ := os.ReadFile("index.html")
	broken := has("500")
	listener, err := net.Listen("tcp", os.Args[1])
	if err != nil || has("crash") {
		log.Fatal("a bad release: ", err)
	}
	if has("hang") {
		time.Sleep(300 * time.Second)
	}
	log.Fatal(http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if broken {
			w.WriteHeader(500)
		}
		w.Write(body)
	})))
}
