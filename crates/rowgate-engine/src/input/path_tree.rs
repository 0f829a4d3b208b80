//! Selects the values of several paths in one pass over a nested value.

use foldhash::HashMap;
use rowgate_core::cell::{Cell, CellKind};
use rowgate_core::schema::normalize_name;
use rowgate_core::types::{Member, Members};

/// The paths that share a prefix.
#[derive(Clone, Debug, Default)]
pub struct PathTree {
    /// The identifiers of the paths that end here.
    path_ids: Vec<usize>,
    children: Vec<PathTree>,
    /// The index in `children` of each key.
    by_key: HashMap<String, usize>,
    by_normalized_key: HashMap<String, Vec<usize>>,
}

/// Receives the identifiers of the paths that select one value, and that value. The value is `None` if the
/// path crosses a scalar other than null, or a key that occurs twice.
pub type PathVisitor<'a> = dyn FnMut(&[usize], Option<Cell<'_>>) + 'a;

impl PathTree {
    pub fn insert_path(&mut self, keys: &[String], path_id: usize) {
        let Some((key, remaining_keys)) = keys.split_first() else { return self.path_ids.push(path_id) };
        let index = *self.by_key.entry(key.clone()).or_insert(self.children.len());
        if index == self.children.len() {
            self.children.push(Self::default());
            self.by_normalized_key.entry(normalize_name(key)).or_default().push(index);
        }
        self.children[index].insert_path(remaining_keys, path_id);
    }

    /// Calls `visit` once for every path, with its value in `cell`.
    pub fn select_values(&self, cell: Option<Cell<'_>>, visit: &mut PathVisitor<'_>) {
        if !self.path_ids.is_empty() {
            visit(&self.path_ids, cell);
        }
        if self.children.is_empty() {
            return;
        }
        let inherited = match cell.map(|cell| Cell { text: cell.text.trim(), ..cell }) {
            Some(Cell {
                kind: CellKind::Missing | CellKind::InvalidText | CellKind::Error | CellKind::Skipped,
                ..
            }) => cell,
            Some(Cell { text: "", .. }) => Some(Cell::ABSENT),
            Some(cell) if let Some(members) = Members::from_json(cell) => {
                let members = if cell.text.starts_with('[') {
                    self.match_items(members)
                } else {
                    self.match_keys(members)
                };
                for (child, member) in self.children.iter().zip(members) {
                    let value = member.map(|member| member.decode_value());
                    child.select_values(value.as_ref().map(|(kind, text)| Cell { kind: *kind, text }), visit);
                }
                return;
            }
            _ => None,
        };
        self.children.iter().for_each(|child| child.select_values(inherited, visit));
    }

    /// Calls `visit` for each value in `cell` that a path selects if keys are split at their dots, as `a.b.c`
    /// selects 1 in `{"a.b": {"c": 1}}`. It visits a path once for each such value, which may be never.
    pub fn select_dotted_values(&self, cell: Cell<'_>, visit: &mut PathVisitor<'_>) {
        let members = Members::from_json(Cell { text: cell.text.trim(), ..cell });
        for member in members.filter(|_| cell.text.trim_start().starts_with('{')).into_iter().flatten() {
            let Some(key) = member.decode_key() else { continue };
            let Some(node) = key.split('.').try_fold(self, Self::find_child) else { continue };
            let (kind, text) = member.decode_value();
            let value = Cell { kind, text: &text };
            visit(&node.path_ids, Some(value));
            if !node.children.is_empty() {
                node.select_dotted_values(value, visit);
            }
        }
    }

    fn find_child(&self, key: &str) -> Option<&Self> {
        let find_normalized = || self.by_normalized_key.get(&normalize_name(key))?.first();
        self.by_key.get(key).or_else(find_normalized).map(|&index| &self.children[index])
    }

    /// Returns the item of an array for each child, or `None` if the child's key is not an index.
    fn match_items<'a>(&self, items: Members<'a>) -> Vec<Option<Member<'a>>> {
        let mut matches = vec![None; self.children.len()];
        let parse_index = |(key, &child): (&String, &usize)| Some((key.parse::<usize>().ok()?, child));
        let mut indexes: Vec<_> = self.by_key.iter().filter_map(parse_index).collect();
        indexes.sort_unstable();
        let mut items = items.enumerate().peekable();
        for (index, child) in indexes {
            while items.next_if(|&(item_index, _)| item_index < index).is_some() {}
            matches[child] = Some(items.peek().map_or(Member::ABSENT, |&(_, item)| item));
        }
        matches
    }

    /// Returns the member of an object for each child. An exact key precedes a normalized one.
    fn match_keys<'a>(&self, members: Members<'a>) -> Vec<Option<Member<'a>>> {
        let is_absent =
            |member: &Option<Member<'_>>| member.is_some_and(|member| member.kind == CellKind::Absent);
        let (mut matches, mut has_other_key) = (vec![Some(Member::ABSENT); self.children.len()], false);
        for member in members.clone() {
            match member.decode_key().and_then(|key| self.by_key.get(&*key)) {
                Some(&child) => matches[child] = is_absent(&matches[child]).then_some(member),
                None => has_other_key = true,
            }
        }
        if has_other_key && matches.iter().any(is_absent) {
            for member in members {
                let key = member.decode_key().filter(|key| !self.by_key.contains_key(&**key));
                for &child in key
                    .and_then(|key| self.by_normalized_key.get(&normalize_name(&key)))
                    .into_iter()
                    .flatten()
                {
                    if is_absent(&matches[child]) {
                        matches[child] = Some(member);
                    }
                }
            }
        }
        matches
    }
}
