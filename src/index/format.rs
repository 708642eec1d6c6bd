//! Ties the shape of what the index stores to its format number. The stored values carry no field
//! names, so an index from before a change of type would be misread instead of rebuilt.

use std::collections::{BTreeMap, BTreeSet};

use quote::ToTokens;
use syn::visit_mut::VisitMut;

use super::database::SCHEMA;
use super::generation::FORMAT;
use crate::record::digest::digest;

/// Each format's digest. A new digest takes a new number, here and in [`FORMAT`].
const FORMATS: &[(u32, &str)] = &[(6, "746a24600553e75f485f5542")];

/// Stored by their position, in columns of their own.
const NUMBERED: [&str; 4] = ["Role", "Mark", "Form", "Field"];

/// The names that a definition mentions. Visiting also strips its doc comments and visibility.
#[derive(Default)]
struct Mentions(Vec<String>);

impl VisitMut for Mentions {
    fn visit_path_segment_mut(&mut self, segment: &mut syn::PathSegment) {
        self.0.push(segment.ident.to_string());
        syn::visit_mut::visit_path_segment_mut(self, segment);
    }

    fn visit_attributes_mut(&mut self, attributes: &mut Vec<syn::Attribute>) {
        attributes.retain(|attribute| attribute.path().is_ident("serde"));
    }

    fn visit_visibility_mut(&mut self, visibility: &mut syn::Visibility) {
        *visibility = syn::Visibility::Inherited;
    }
}

#[derive(Default)]
struct Source {
    /// The types that can be read back, by name.
    definitions: BTreeMap<String, Vec<syn::Item>>,
    stored: Vec<String>,
}

impl Source {
    fn read() -> Self {
        let mut source = Self::default();
        for file in walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src")) {
            let path = file.unwrap().into_path();
            if path.extension().is_some_and(|extension| extension == "rs") {
                let is_index = path.parent().unwrap().ends_with("index");
                let file = syn::parse_file(&std::fs::read_to_string(&path).unwrap()).unwrap();
                file.items.into_iter().for_each(|item| source.add(item, is_index));
            }
        }
        source
    }

    fn add(&mut self, mut item: syn::Item, is_index: bool) {
        let (name, attributes) = match &mut item {
            syn::Item::Struct(item) => (item.ident.to_string(), &item.attrs),
            syn::Item::Enum(item) => (item.ident.to_string(), &item.attrs),
            syn::Item::Impl(item) if item.to_token_stream().to_string().contains(" Stored for ") => {
                let mut mentions = Mentions::default();
                mentions.visit_type_mut(&mut item.self_ty);
                return self.stored.extend(mentions.0);
            }
            _ => return,
        };
        let derives =
            |name: &str| attributes.iter().any(|one| one.to_token_stream().to_string().contains(name));
        let is_read_back = derives("Serialize") && derives("Deserialize");
        if is_read_back || (is_index && NUMBERED.contains(&name.as_str())) {
            self.definitions.entry(name).or_default().push(item);
        }
    }

    /// The definitions of the stored types and of all that they hold.
    fn shapes(mut self) -> BTreeSet<String> {
        let mut pending = Mentions(self.stored);
        pending.0.extend(NUMBERED.map(str::to_owned));
        let mut shapes = BTreeSet::new();
        while let Some(name) = pending.0.pop() {
            for mut item in self.definitions.remove(&name).unwrap_or_default() {
                pending.visit_item_mut(&mut item);
                shapes.insert(item.to_token_stream().to_string().replace([' ', ','], ""));
            }
        }
        shapes
    }
}

#[test]
fn the_format_number_rises_when_a_stored_type_changes() {
    let shapes = Source::read().shapes();
    assert!(shapes.iter().any(|shape| shape.contains("structProposal{")), "nested types are followed");
    assert!(FORMATS.is_sorted_by(|earlier, later| earlier.0 < later.0));
    let now = digest(format!("{SCHEMA}{shapes:?}"));
    assert_eq!(FORMATS.last(), Some(&(FORMAT, now.as_str())), "add the next number with this digest");
}
