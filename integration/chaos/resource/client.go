package resource

import (
	"net/rpc"

	"github.com/goredlock/go-redlock/integration/chaos/history"
)

// Client is a worker's connection to the resource. No fault touches it.
type Client struct{ calls *rpc.Client }

// Dial connects to a [Server].
func Dial(addr string) (*Client, error) {
	calls, err := rpc.Dial("tcp", addr)
	return &Client{calls}, err
}

// Write writes to each of a hold's names with its token. A refusal is no error.
func (c *Client) Write(h history.Hold) error {
	for _, name := range h.Names {
		if err := c.calls.Call("Store.Write", history.Write{Hold: h.ID, Name: name, Token: h.Token}, nil); err != nil {
			return err
		}
	}
	return nil
}

// Post leaves a parcel for any worker.
func (c *Client) Post(p Parcel) error { return c.calls.Call("Store.Post", p, nil) }

// Collect returns a parcel, which is empty if none is waiting.
func (c *Client) Collect(name string) (p Parcel, err error) {
	err = c.calls.Call("Store.Collect", name, &p)
	return p, err
}

// Close hangs up.
func (c *Client) Close() error { return c.calls.Close() }
