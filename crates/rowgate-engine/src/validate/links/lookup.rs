//! The values of one foreign key, and their lookup among the parents.

use std::sync::Arc;

use rowgate_core::finding::FindingCode;

use super::link::Link;
use super::parent_index::ParentIndex;
use super::rejected_rows::RejectedRows;
use crate::validate::key_encoding::EncodedKey;
use crate::validate::root_cause::CauseReference;

/// The rows that a foreign key can reference. The default has none.
#[derive(Clone, Default)]
pub struct Parents {
    pub index: Arc<ParentIndex>,
    pub rejected_rows: Arc<RejectedRows>,
}

impl Parents {
    /// Returns the code of the finding for a row with `link`, and the root cause if its parent is rejected.
    #[inline]
    pub fn find_violation(&self, link: Link) -> Option<(FindingCode, Option<&CauseReference>)> {
        if link == Link::MISSING {
            return Some((FindingCode::ForeignKey, None));
        }
        Some((FindingCode::ParentRejected, Some(self.rejected_rows.get_cause(link.get_required_row()?)?)))
    }

    pub fn get_memory_bytes(&self) -> usize {
        self.index.get_memory_bytes() + self.rejected_rows.get_memory_bytes()
    }
}

/// Why a row needs no accepted parent in this load.
#[derive(Clone, Copy)]
pub enum Exemption {
    /// The value is in the foreign key's list, or the row is malformed.
    Unconditional,
    /// The row is in a reject file, with the tag of an accepted parent. A parent in this load takes precedence.
    UnlessPresent,
}

/// The values of one foreign key in a range of rows.
#[derive(Default)]
pub struct ChildValues {
    pub key: EncodedKey,
    pub exemptions: Vec<(u32, Exemption)>,
}

impl ChildValues {
    pub fn find_links(&self, parents: &Parents) -> Vec<Link> {
        let mut links = parents.index.find_links(&self.key.entries, &self.key.arena);
        for &(row, exemption) in &self.exemptions {
            let link = &mut links[row as usize];
            if matches!(exemption, Exemption::Unconditional) || *link == Link::MISSING {
                *link = link.mark_exempt();
            }
        }
        links
    }

    /// Appends the rows of `other`, and returns their size in bytes.
    pub fn append(&mut self, other: &Self) -> usize {
        let first_row = self.key.entries.len() as u32;
        self.exemptions.extend(other.exemptions.iter().map(|&(row, exemption)| (first_row + row, exemption)));
        self.key.append(&other.key) + size_of_val(&other.exemptions[..])
    }
}
