#pragma once

#include <map>
#include <string>

#include "common/valkey/topology.h"

namespace baton {

// CLUSTER NODES gives every client, the agent too, the address that a node announces to clients.
// Only nodes.conf has the one that the nodes use between them. This holds those that differ, by id.
struct AddressBook {
  std::map<std::string, Address> addresses;

  static AddressBook read(std::string_view nodeList, bool tls) {
    AddressBook book;
    const auto topology = parseTopology(nodeList, tls);
    if (!topology) return book;
    for (const auto& peer : topology->nodes) {
      if (peer.hasClientAddress) book.addresses[peer.id.text()] = peer.address;
    }
    return book;
  }

  void correct(Topology& topology) const {
    for (auto& peer : topology.nodes) {
      if (const auto found = addresses.find(peer.id.text()); found != addresses.end())
        peer.address = found->second;
    }
  }

  bool operator==(const AddressBook&) const = default;

  static void fields(auto& self, auto& field) { field("addresses", self.addresses); }
};

}  // namespace baton
