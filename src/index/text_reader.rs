//! Reading the text index: which documents hold a term, how often and where. Ranking is built on this.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use tantivy::columnar::Column;
use tantivy::fieldnorm::FieldNormReader;
use tantivy::postings::Postings;
use tantivy::schema::IndexRecordOption;
use tantivy::{DocSet, InvertedIndexReader, SegmentReader, Term};

use super::Attempt;
use crate::record::Kind;

pub(super) const KEY_NAME: &str = "key";
pub(super) const KEY_FIELD: tantivy::schema::Field =
    tantivy::schema::Field::from_field_id(Field::ALL.len() as u32);

pub(super) const KIND_NAME: &str = "kind";
pub(super) const KIND_FIELD: tantivy::schema::Field =
    tantivy::schema::Field::from_field_id(KEY_FIELD.field_id() + 1);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Body,
    /// The title and the aliases.
    Title,
    /// The headings and the tags.
    Heading,
    /// The id, the path and the values of other front matter.
    Property,
}

impl Field {
    pub const ALL: [Self; 4] = [Self::Body, Self::Title, Self::Heading, Self::Property];
}

impl From<Field> for tantivy::schema::Field {
    fn from(field: Field) -> Self {
        Self::from_field_id(field as u32)
    }
}

struct Segment {
    reader: SegmentReader,
    /// Its documents' numbers among those of all segments.
    documents: Range<u32>,
    fields: Vec<Arc<InvertedIndexReader>>,
    body_lengths: FieldNormReader,
    keys: Column<i64>,
    kinds: Column<u64>,
}

pub struct TextReader {
    segments: Vec<Segment>,
}

impl TextReader {
    /// tantivy's own reader would take a lock and start a thread, and neither is needed.
    pub(super) fn open(index: &tantivy::Index) -> Attempt<Self> {
        let mut segments: Vec<Segment> = Vec::new();
        for segment in index.searchable_segments()? {
            let reader = SegmentReader::open(&segment)?;
            let first = segments.last().map_or(0, |last| last.documents.end);
            segments.push(Segment {
                documents: first..first + reader.max_doc(),
                fields: Field::ALL
                    .iter()
                    .map(|field| reader.inverted_index((*field).into()))
                    .collect::<Result<_, _>>()?,
                body_lengths: reader.get_fieldnorms_reader(Field::Body.into())?,
                keys: reader.fast_fields().i64(KEY_NAME)?,
                kinds: reader.fast_fields().u64(KIND_NAME)?,
                reader,
            });
        }
        Ok(Self { segments })
    }

    /// One more than the highest number of a document.
    pub fn document_limit(&self) -> usize {
        self.segments.last().map_or(0, |last| last.documents.end as usize)
    }

    pub fn document_count(&self) -> usize {
        self.segments.iter().map(|segment| segment.reader.num_docs() as usize).sum()
    }

    pub fn average_body_length(&self) -> f32 {
        let terms: u64 =
            self.segments.iter().map(|segment| segment.fields[Field::Body as usize].total_num_tokens()).sum();
        (terms as f32 / self.document_limit().max(1) as f32).max(1.0)
    }

    fn locate(&self, document: u32) -> (&Segment, u32) {
        let segment =
            &self.segments[self.segments.partition_point(|segment| segment.documents.end <= document)];
        (segment, document - segment.documents.start)
    }

    pub fn is_alive(&self, document: u32) -> bool {
        let (segment, local) = self.locate(document);
        !segment.reader.is_deleted(local)
    }

    pub fn body_length(&self, document: u32) -> u32 {
        let (segment, local) = self.locate(document);
        segment.body_lengths.fieldnorm(local)
    }

    /// The key and kind of the record that a document stands for.
    pub fn record_of(&self, document: u32) -> (i64, Kind) {
        let (segment, local) = self.locate(document);
        let kind = segment.kinds.values.get_val(local) as usize;
        (segment.keys.values.get_val(local), Kind::ALL[kind % Kind::ALL.len()])
    }

    /// Whether any field has `term`, going by the dictionaries alone.
    pub fn knows(&self, term: &str) -> io::Result<bool> {
        for field in self.segments.iter().flat_map(|segment| &segment.fields) {
            if field.terms().term_ord(term)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// About how many bodies have `term`, going by the dictionaries alone.
    pub fn bodies_with(&self, term: &str) -> io::Result<usize> {
        let term = Term::from_field_text(Field::Body.into(), term);
        self.segments
            .iter()
            .map(|segment| Ok(segment.fields[Field::Body as usize].doc_freq(&term)? as usize))
            .sum()
    }

    /// Calls `each` with every document that holds `term`, in order, and how often it does.
    pub fn frequencies(&self, field: Field, term: &str, mut each: impl FnMut(u32, u32)) -> io::Result<()> {
        let term = Term::from_field_text(field.into(), term);
        for segment in &self.segments {
            let Some(mut blocks) =
                segment.fields[field as usize].read_block_postings(&term, IndexRecordOption::WithFreqs)?
            else {
                continue;
            };
            while !blocks.docs().is_empty() {
                for (local, frequency) in blocks
                    .docs()
                    .iter()
                    .zip(blocks.freqs())
                    .filter(|(local, _)| !segment.reader.is_deleted(**local))
                {
                    each(segment.documents.start + local, *frequency);
                }
                blocks.advance();
            }
        }
        Ok(())
    }

    /// Calls `each` with the index of each of the sorted `documents` that holds `term`, and where.
    pub fn positions(
        &self,
        field: Field,
        term: &str,
        documents: &[u32],
        mut each: impl FnMut(usize, &[u32]),
    ) -> io::Result<()> {
        let term = Term::from_field_text(field.into(), term);
        let mut positions = Vec::new();
        for segment in &self.segments {
            let [first, end] = [segment.documents.start, segment.documents.end]
                .map(|limit| documents.partition_point(|document| *document < limit));
            if first == end {
                continue;
            }
            let Some(mut postings) = segment.fields[field as usize]
                .read_postings(&term, IndexRecordOption::WithFreqsAndPositions)?
            else {
                continue;
            };
            for (index, document) in documents.iter().enumerate().take(end).skip(first) {
                let local = document - segment.documents.start;
                if postings.doc() <= local && postings.seek(local) == local {
                    postings.positions(&mut positions);
                    each(index, &positions);
                }
            }
        }
        Ok(())
    }

    /// Calls `each` with the terms of any field that start with `prefix`, and about how many
    /// documents hold them. A term can come more than once.
    pub fn terms_from(&self, prefix: &str, mut each: impl FnMut(&str, u32)) -> io::Result<()> {
        let end = format!("{prefix}{}", char::MAX);
        for field in self.segments.iter().flat_map(|segment| &segment.fields) {
            let mut stream = field.terms().range().ge(prefix).lt(&end).into_stream()?;
            while let Some((term, info)) = stream.next() {
                each(&String::from_utf8_lossy(term), info.doc_freq);
            }
        }
        Ok(())
    }
}
