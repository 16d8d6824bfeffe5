package testservers

import (
	"slices"
	"strconv"
	"testing"

	"github.com/redis/go-redis/v9"
)

const clusterSlots = 16384

// Cluster is a Redis Cluster of three masters, with a third of the slots each.
type Cluster struct {
	// URL is patient.
	URL     string
	Masters [3]*RedisServer

	t testing.TB
	// buses holds each running node's port for the others.
	buses map[*RedisServer]string
}

// RedisCluster starts a cluster, and returns once every node serves.
func RedisCluster(t testing.TB) *Cluster {
	t.Helper()
	c := &Cluster{t: t, buses: map[*RedisServer]string{}}
	for i := range c.Masters {
		c.Masters[i] = c.addNode()
		c.Masters[i].await("cluster", "addslotsrange", i*clusterSlots/3, (i+1)*clusterSlots/3-1, "OK")
	}
	for _, node := range c.Masters {
		node.await("cluster", "info", "cluster_state:ok")
	}
	c.URL = c.Masters[0].PatientURL + "&addr=" + c.Masters[1].Addr + "&addr=" + c.Masters[2].Addr
	return c
}

// addNode introduces a new node to each of the others, which is quicker than gossip.
// Its epoch is its own, so that no tie between masters can undo a takeover.
func (c *Cluster) addNode() *RedisServer {
	c.t.Helper()
	bus := strconv.Itoa(freePort(c.t))
	node := Redis(c.t, "--cluster-enabled", "yes", "--cluster-port", bus, "--repl-diskless-sync-delay", "0")
	node.await("cluster", "set-config-epoch", len(c.buses)+1, "OK")
	for other, otherBus := range c.buses {
		node.await("cluster", "meet", "127.0.0.1", other.port, otherBus, "OK")
	}
	c.buses[node] = bus
	return node
}

// Client returns a client of the whole cluster, which lives as long as the test.
func (c *Cluster) Client() *redis.ClusterClient {
	options, err := redis.ParseClusterURL(c.URL)
	if err != nil {
		c.t.Fatal(err)
	}
	client := redis.NewClusterClient(options)
	c.t.Cleanup(func() { client.Close() })
	return client
}

// AddStaleReplica gives a master a replica that copies it once, and gets none of its later writes.
// failOver kills the master, runs meanwhile, and has that replica take its place.
func (c *Cluster) AddStaleReplica(master *RedisServer) (failOver func(meanwhile func())) {
	c.t.Helper()
	replica := c.addNode()
	replica.await("cluster", "replicate", master.await("cluster", "myid", ""), "OK")
	replica.await("info", "replication", "master_link_status:up")
	id := replica.await("cluster", "myid", "")
	for _, node := range c.Masters {
		node.await("cluster", "nodes", id)
		replica.await("cluster", "nodes", node.await("cluster", "myid", ""))
	}
	replica.await("config", "set", "masterauth", "wrong", "OK")
	master.await("client", "kill", "type", "replica", "1")
	return func(meanwhile func()) {
		c.t.Helper()
		replica.await("info", "replication", "master_link_status:down")
		master.Stop()
		meanwhile()
		delete(c.buses, master)
		c.Masters[slices.Index(c.Masters[:], master)] = replica
		replica.await("cluster", "failover", "takeover", "OK")
	}
}
