//! The one rule for where a reference in front matter leads.

use std::convert::Infallible;

use super::{Entry, Index, OnlyKind, Role};
use crate::Result;
use crate::record::name::{fold, reference_key};
use crate::record::{Head, Kind, OneKind, Relation};

/// In the order in which they are tried. Obsidian writes a file's name.
pub const ROLES: [Role; 3] = [Role::Id, Role::Path, Role::FileStem];

/// The records that `reference` may mean, given a way to find those that have a name.
pub fn candidates<T, E>(
    reference: &str,
    mut named: impl FnMut(Role, &str) -> Result<Vec<T>, E>,
) -> Result<Vec<T>, E> {
    for role in ROLES {
        let name = if role == Role::Id { fold(reference) } else { reference_key(reference) };
        let mut found = named(role, &name)?;
        if found.is_empty() && role == Role::Path && name.contains('/') {
            found = named(role, &format!("{name}.md"))?;
        }
        if !found.is_empty() {
            return Ok(found);
        }
    }
    Ok(Vec::new())
}

/// A reference that could mean several records leads to none.
pub fn the_one<T>(mut candidates: Vec<T>) -> Option<T> {
    if candidates.len() == 1 { candidates.pop() } else { None }
}

/// Whether `reference` is one of the names of a record, which the index need not have yet.
pub fn is_name_of(record: &Head, reference: &str) -> bool {
    let named = |role: Role, name: &str| {
        Ok::<_, Infallible>(Vec::from_iter(role.name_of(record).filter(|own| own == name)))
    };
    let Ok(found) = candidates(reference, named);
    !found.is_empty()
}

impl Index {
    pub fn candidates(&self, kind: Kind, reference: &str) -> Result<Vec<Entry>> {
        candidates(reference, |role, name| self.with_name(&[kind], role, name))
    }

    pub fn referenced<D: OneKind>(&self, reference: &str) -> Result<Option<Entry<D>>> {
        Ok(the_one(self.candidates(D::KIND, reference)?.only()))
    }

    /// The records whose front matter leads to `target` by `relation`.
    pub fn pointing_at<D: OneKind>(&self, relation: Relation, target: &Head) -> Result<Vec<Entry<D>>> {
        let mut sources: Vec<Entry> = Vec::new();
        // Most sources write the reference alike.
        let mut leads_to_target = foldhash::HashMap::default();
        for (source, edge) in self.edges_towards(&[D::KIND], relation, target)? {
            if !leads_to_target.contains_key(&edge.target) {
                let found = the_one(self.candidates(target.kind, &edge.target)?);
                // A record that isn't saved yet is found by its names alone.
                let is_target = match found {
                    Some(found) => found.path == target.path,
                    None => self.at_path(&target.path)?.is_none() && is_name_of(target, &edge.target),
                };
                leads_to_target.insert(edge.target.clone(), is_target);
            }
            if leads_to_target[&edge.target] && sources.last().is_none_or(|last| last.key != source.key) {
                sources.push(source);
            }
        }
        Ok(sources.only())
    }

    /// Whether another file of its kind has the record's id too.
    pub fn is_id_shared(&self, record: &Head) -> Result<bool> {
        let Some(id) = Role::Id.name_of(record) else { return Ok(false) };
        Ok(self.with_name(&[record.kind], Role::Id, &id)?.iter().any(|other| other.path != record.path))
    }
}
