//! Tracks which values of a document a [`RecordsPath`] selects.

use rowgate_core::schema::RecordsPath;

/// The relation of a value to the path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// The whole path selects the value.
    Target,
    /// A proper prefix of the path selects the value.
    Ancestor,
    Unrelated,
}

/// An open container that is a [`Relation::Ancestor`].
#[derive(Debug)]
struct Frame {
    /// The index of the current item. `None` in an object.
    item_index: Option<usize>,
    is_key_selected: bool,
    has_selected_child: bool,
}

#[derive(Debug)]
pub struct PathSelection {
    pub path: RecordsPath,
    frames: Vec<Frame>,
}

impl PathSelection {
    pub fn new(path: RecordsPath) -> Self {
        Self { path, frames: Vec::new() }
    }

    /// Whether one of the first `segment_count` segments is `*`.
    pub fn has_wildcard(&self, segment_count: usize) -> bool {
        self.path.segments[..segment_count].iter().any(|segment| segment == RecordsPath::WILDCARD)
    }

    pub fn ends_with_wildcard(&self) -> bool {
        self.path.segments.last().is_some_and(|segment| segment == RecordsPath::WILDCARD)
    }

    /// Records a key inside `depth` containers.
    pub fn record_key(&mut self, depth: usize, name: &str) {
        if depth == self.frames.len() {
            self.frames[depth - 1].is_key_selected = self.path.segments[depth - 1] == name;
        }
    }

    /// Returns the relation of the next value, which is inside `depth` containers.
    pub fn classify_value(&self, depth: usize) -> Relation {
        let is_selected = |frame: &Frame| {
            let segment = &self.path.segments[depth - 1];
            segment == RecordsPath::WILDCARD
                || frame.item_index.map_or(frame.is_key_selected, |index| segment.parse() == Ok(index))
        };
        if depth != self.frames.len() || !self.frames.last().is_none_or(is_selected) {
            Relation::Unrelated
        } else if depth == self.path.segments.len() {
            Relation::Target
        } else {
            Relation::Ancestor
        }
    }

    /// Records the value that starts with `first_byte`. Returns false if the path cannot continue into it.
    pub fn record_value(&mut self, depth: usize, relation: Relation, first_byte: u8) -> bool {
        if depth == self.frames.len()
            && let Some(parent) = self.frames.last_mut()
        {
            parent.has_selected_child |= relation != Relation::Unrelated;
            parent.item_index = parent.item_index.map(|index| index + 1);
        }
        let item_index = match (relation, first_byte) {
            (Relation::Ancestor, b'[') => Some(0),
            (Relation::Ancestor, b'{') => None,
            _ => return relation != Relation::Ancestor,
        };
        self.frames.push(Frame { item_index, is_key_selected: false, has_selected_child: false });
        true
    }

    /// Records the end of a container inside `depth` containers. Returns false if it lacks the path's next
    /// segment.
    pub fn record_close(&mut self, depth: usize) -> bool {
        let is_ancestor = depth < self.frames.len();
        self.frames.pop_if(|_| is_ancestor).is_none_or(|frame| {
            frame.has_selected_child || self.path.segments[depth] == RecordsPath::WILDCARD
        })
    }
}
