//! The bounds and the kind of each cell of a block, in row order.

use rowgate_core::cell::{Cell, CellKind};

/// The bounds of a cell's text. Offsets past the end of the block's text refer to its scratch buffer.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub start: u32,
    pub end: u32,
    pub kind: CellKind,
}

impl Span {
    /// A JSON key that the row lacks.
    pub const ABSENT: Span = Span { start: 0, end: 0, kind: CellKind::Absent };
    /// An explicit null.
    pub const NULL: Span = Span { start: 0, end: 0, kind: CellKind::Missing };
    /// A cell of a malformed row.
    pub const SKIPPED: Span = Span { start: 0, end: 0, kind: CellKind::Skipped };

    #[inline]
    pub fn new(start: usize, end: usize, kind: CellKind) -> Self {
        Self { start: start as u32, end: end as u32, kind }
    }
}

/// A list of spans. Bounds and kinds are separate arrays, so that each can be written and read in bulk.
#[derive(Debug)]
pub struct SpanGrid {
    bounds: Vec<[u32; 2]>,
    kinds: Vec<CellKind>,
    /// If set, every kind is [`CellKind::Text`].
    is_all_text: bool,
}

impl SpanGrid {
    pub fn with_capacity(cell_count: usize) -> Self {
        Self {
            bounds: Vec::with_capacity(cell_count),
            kinds: Vec::with_capacity(cell_count),
            is_all_text: true,
        }
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Span {
        let [start, end] = self.bounds[index];
        Span { start, end, kind: self.kinds[index] }
    }

    #[inline]
    pub fn set(&mut self, index: usize, span: Span) {
        (self.bounds[index], self.kinds[index]) = ([span.start, span.end], span.kind);
        self.is_all_text &= span.kind == CellKind::Text;
    }

    pub fn set_kind(&mut self, index: usize, kind: CellKind) {
        self.set(index, Span { kind, ..self.get(index) });
    }

    #[inline]
    pub fn push(&mut self, span: Span) {
        self.bounds.push([span.start, span.end]);
        self.kinds.push(span.kind);
        self.is_all_text &= span.kind == CellKind::Text;
    }

    #[inline(always)]
    pub fn extend_texts(&mut self, bounds: impl Iterator<Item = [u32; 2]>) {
        self.bounds.extend(bounds);
        self.kinds.resize(self.bounds.len(), CellKind::Text);
    }

    #[inline(always)]
    pub fn resize(&mut self, cell_count: usize, fill_span: Span) {
        self.bounds.resize(cell_count, [fill_span.start, fill_span.end]);
        self.kinds.resize(cell_count, fill_span.kind);
        self.is_all_text &= fill_span.kind == CellKind::Text;
    }

    /// Replaces the cells from `first_index` to the end with `count` copies of `fill_span`.
    #[inline(always)]
    pub fn reset_from(&mut self, first_index: usize, count: usize, fill_span: Span) {
        self.bounds.truncate(first_index);
        self.kinds.truncate(first_index);
        self.resize(first_index + count, fill_span);
    }

    #[inline(always)]
    pub fn bounds(&self) -> &[[u32; 2]] {
        &self.bounds
    }

    #[inline(always)]
    pub fn kinds(&self) -> &[CellKind] {
        &self.kinds
    }

    #[inline(always)]
    pub fn is_all_text(&self) -> bool {
        self.is_all_text
    }

    /// Returns the cells from `first_index` to the end for writing, and clears `is_all_text`.
    #[inline(always)]
    pub fn tail_mut(&mut self, first_index: usize) -> (&mut [[u32; 2]], &mut [CellKind]) {
        self.is_all_text = false;
        (&mut self.bounds[first_index..], &mut self.kinds[first_index..])
    }
}

/// Returns the cell for `span`, whose offsets refer to `text` followed by `scratch`.
#[inline(always)]
pub fn resolve_span<'a>(text: &'a str, scratch: &'a str, span: Span) -> Cell<'a> {
    let (start, end) = (span.start as usize, span.end as usize);
    let text = match text.get(start..end) {
        Some(text) => text,
        None => &scratch[start - text.len()..end - text.len()],
    };
    Cell { kind: span.kind, text }
}
