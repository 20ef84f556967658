#include "features/hot/event_tree.h"

#include <algorithm>

namespace hotspring {
namespace {

using Node = EventTree::Node;

// A window costs up to two leaves of raw events, and twice this many tiles at each level.
constexpr std::size_t kLeafEvents = 128;
constexpr std::size_t kChildren = 16;

void put_without_arrival(std::string& out, const Event& event) {
  put_event(out, {event.time, event.id, event.time, event.row});
}

void take_bounds_from_children(Node& node) {
  node.first = node.children.front()->first;
  node.last = node.children.back()->last;
}

void count_children(Node& node) {
  node.size = 0;
  for (const auto& child : node.children) node.size += child->size;
}

// The child that has the event, or should.
auto child_for(auto& children, Identity identity) {
  return std::partition_point(children.begin(), children.end() - 1,
                              [&](const auto& each) { return each->last < identity; });
}

}  // namespace

EventTree::EventTree(std::span<const Event> events, std::vector<std::unique_ptr<Node>> compacted) {
  std::vector<std::unique_ptr<Node>> level;
  const auto add_leaves = [&](std::size_t count) {
    for (std::size_t i = 0; i < count; i += kLeafEvents) {
      level.push_back(make_leaf(events.subspan(i, std::min(kLeafEvents, count - i))));
    }
    events = events.subspan(count);
  };
  for (std::unique_ptr<Node>& leaf : compacted) {
    add_leaves(std::ranges::lower_bound(events, leaf->last, {}, &Event::identity) - events.begin());
    account_compacted(*leaf);
    level.push_back(std::move(leaf));
  }
  add_leaves(events.size());
  while (level.size() > 1) {
    std::vector<std::unique_ptr<Node>> parents;
    for (std::size_t i = 0; i < level.size(); i += kChildren) {
      parents.push_back(make_parent({&level[i], std::min(kChildren, level.size() - i)}));
    }
    level = std::move(parents);
  }
  if (!level.empty()) root_ = std::move(level.front());
}

EventTree EventTree::of_leaf(std::string_view events) {
  EventTree tree;
  Node& leaf = *(tree.root_ = std::make_unique<Node>());
  for_each_event(events, [&](const Event& event) {
    if (leaf.size++ == 0) leaf.first = event.time;
    leaf.last = event.identity();
  });
  leaf.packed.assign(events.begin(), events.end());
  tree.account(0, sizeof leaf + leaf.packed.capacity());
  return tree;
}

EventTree::Added EventTree::add(const Event& event, std::vector<Node*>& tiled, bool take_repeats) {
  if (!root_) {
    root_ = make_leaf({&event, 1});
    return Added::yes;
  }
  std::unique_ptr<Node> sibling;
  const Added added = add_below(*root_, event, sibling, tiled, take_repeats);
  if (sibling) {
    std::array halves{std::move(root_), std::move(sibling)};
    root_ = make_parent(halves);
  }
  return added;
}

EventTree::Added EventTree::add_below(Node& node, const Event& event,
                                      std::unique_ptr<Node>& sibling, std::vector<Node*>& tiled,
                                      bool take_repeats) {
  Added added = Added::yes;
  if (node.is_compacted()) {
    if (node.last < event.identity()) {
      sibling = make_leaf({&event, 1});
      return added;
    }
    if (!take_repeats) return Added::unknown;
    node.first = std::min(node.first, event.time);
    ++node.size;
  } else if (node.is_leaf()) {
    added = add_to_leaf(node, event, sibling);
  } else {
    auto& children = node.children;
    const auto child = child_for(children, event.identity());
    std::unique_ptr<Node> split_off;
    added = add_below(**child, event, split_off, tiled, take_repeats);
    if (added == Added::yes) ++node.size;
    if (split_off) children.insert(child + 1, std::move(split_off));
    if (children.size() > kChildren) {
      sibling = make_parent(std::span(children).subspan(kChildren / 2));
      children.resize(kChildren / 2);
      count_children(node);
    }
    take_bounds_from_children(node);
  }
  if (added != Added::yes) return added;
  node.widest_gap = Duration{-1};
  if (sibling) drop_tiles(node);
  if (!node.tiles.empty()) tiled.push_back(&node);
  return added;
}

EventTree::Added EventTree::add_to_leaf(Node& leaf, const Event& event,
                                        std::unique_ptr<Node>& sibling) {
  const bool is_newest = leaf.last < event.identity();
  std::size_t place = leaf.packed.size();
  for (ByteReader reader(leaf.events()); !is_newest;) {
    place = leaf.packed.size() - reader.rest().size();
    const Event held = read_event(reader);
    if (held.identity() < event.identity()) continue;
    if (held.identity() > event.identity()) break;
    return held.row == event.row ? Added::repeat : Added::repeat_with_other_content;
  }
  // Events mostly come in order, and leaves that split in half would stay half empty.
  if (is_newest && leaf.size >= kLeafEvents) {
    account(leaf.packed.capacity(), leaf.packed.size());
    leaf.packed.shrink_to_fit();
    sibling = make_leaf({&event, 1});
    return Added::yes;
  }

  thread_local std::string bytes;
  bytes.clear();
  put_without_arrival(bytes, event);
  const std::size_t capacity = leaf.packed.capacity();
  if (const std::size_t size = leaf.packed.size() + bytes.size(); size > capacity) {
    leaf.packed.reserve(size + (size / 4));  // doubling would waste a third of the tier
    account(capacity, leaf.packed.capacity());
  }
  leaf.packed.insert_range(leaf.packed.begin() + static_cast<std::ptrdiff_t>(place), bytes);
  leaf.first = std::min(leaf.first, event.time);
  leaf.last = std::max(leaf.last, event.identity());
  if (++leaf.size <= kLeafEvents) return Added::yes;

  std::vector<Event> events;
  for_each_event(leaf.events(), [&](const Event& each) { events.push_back(each); });
  sibling = make_leaf(std::span(events).subspan(kLeafEvents / 2));
  fill_leaf(leaf, std::span(events).first(kLeafEvents / 2));
  return Added::yes;
}

bool EventTree::is_open(Identity identity) const {
  const Node* node = root_.get();
  if (node == nullptr || identity > node->last) return true;
  while (!node->is_leaf()) node = child_for(node->children, identity)->get();
  return !node->is_compacted();
}

std::size_t EventTree::count_through(Identity identity) const {
  const Node* node = root_.get();
  if (node == nullptr || identity >= node->last) return size();
  std::size_t count = 0;
  while (!node->is_leaf()) {
    auto child = node->children.begin();
    for (; (*child)->last <= identity; ++child) count += (*child)->size;
    node = child->get();
  }
  for (ByteReader reader(node->events()); !reader.at_end(); ++count) {
    if (read_event(reader).identity() > identity) break;
  }
  return count;
}

std::optional<Event> EventTree::find(Identity identity) const {
  const Node* node = root_.get();
  if (node == nullptr || identity > node->last) return std::nullopt;
  while (!node->is_leaf()) node = child_for(node->children, identity)->get();
  for (ByteReader reader(node->events()); !reader.at_end();) {
    const Event held = read_event(reader);
    if (held.identity() == identity) return held;
    if (held.identity() > identity) break;
  }
  return std::nullopt;
}

void EventTree::remove(Identity identity) {
  if (!remove_below(*root_, identity)) {
    release(*root_);
    root_.reset();
  }
  while (root_ && root_->children.size() == 1) {
    drop_tiles(*root_);
    release(*root_);
    std::unique_ptr<Node> only = std::move(root_->children.front());
    root_ = std::move(only);
  }
}

// Returns false if that was the node's last event. Small nodes are not merged.
bool EventTree::remove_below(Node& node, Identity identity) {
  drop_tiles(node);
  node.widest_gap = Duration{-1};
  if (node.is_leaf()) {
    thread_local std::vector<Event> kept;
    kept.clear();
    for_each_event(node.events(), [&](const Event& each) {
      if (each.identity() != identity) kept.push_back(each);
    });
    if (!kept.empty()) fill_leaf(node, kept);
    return !kept.empty();
  }
  const auto child = child_for(node.children, identity);
  if (!remove_below(**child, identity)) {
    release(**child);
    if (node.children.size() == 1) return false;
    node.children.erase(child);
  }
  --node.size;
  take_bounds_from_children(node);
  return true;
}

void EventTree::compact(Node& parent, std::size_t first, std::size_t end, Duration widest_gap,
                        std::vector<std::unique_ptr<State>> tiles) {
  auto& children = parent.children;
  auto leaf =
      std::make_unique<Node>(children[first]->first, children[end - 1]->last, 0, widest_gap);
  leaf->tiles = std::move(tiles);
  account_compacted(*leaf);
  for (std::size_t i = first; i < end; ++i) {
    leaf->size += children[i]->size;
    release_all(*children[i]);
  }
  children[first] = std::move(leaf);
  children.erase(children.begin() + static_cast<std::ptrdiff_t>(first + 1),
                 children.begin() + static_cast<std::ptrdiff_t>(end));
}

void EventTree::keep_tile(Node& node, std::size_t aggregation, std::size_t count,
                          std::unique_ptr<State> tile) {
  if (node.tiles.empty()) {
    node.tiles.resize(count);
    account(0, count * sizeof(void*));
  }
  std::unique_ptr<State>& held = node.tiles[aggregation];
  account(held ? held->bytes() : 0, tile ? tile->bytes() : 0);
  held = std::move(tile);
}

void EventTree::account_compacted(const Node& leaf) {
  account(0, sizeof leaf + leaf.packed.capacity());
  for (const auto& tile : leaf.tiles) account(0, sizeof tile + (tile ? tile->bytes() : 0));
}

void EventTree::release_all(Node& node) {
  for (const auto& child : node.children) release_all(*child);
  drop_tiles(node);
  release(node);
}

// For a node that is about to go, and that has no tiles.
void EventTree::release(Node& node) {
  account(sizeof(Node) + (node.is_leaf() ? node.packed.capacity() : kChildren * sizeof(void*)), 0);
}

void EventTree::fill_leaf(Node& leaf, std::span<const Event> events) {
  thread_local std::string bytes;
  bytes.clear();
  for (const Event& event : events) put_without_arrival(bytes, event);
  leaf.first = events.front().time;
  leaf.last = events.back().identity();
  leaf.size = static_cast<std::uint32_t>(events.size());
  account(leaf.packed.capacity(), bytes.size());
  leaf.packed = std::vector<char>(bytes.begin(), bytes.end());
}

std::unique_ptr<Node> EventTree::make_leaf(std::span<const Event> events) {
  auto leaf = std::make_unique<Node>();
  account(0, sizeof(Node));
  fill_leaf(*leaf, events);
  return leaf;
}

std::unique_ptr<Node> EventTree::make_parent(std::span<std::unique_ptr<Node>> children) {
  auto parent = std::make_unique<Node>();
  account(0, sizeof(Node) + (kChildren * sizeof(void*)));
  std::ranges::move(children, std::back_inserter(parent->children));
  take_bounds_from_children(*parent);
  count_children(*parent);
  return parent;
}

void EventTree::drop_tiles(Node& node) {
  for (const auto& tile : node.tiles) account(sizeof tile + (tile ? tile->bytes() : 0), 0);
  node.tiles.clear();
}

}  // namespace hotspring
