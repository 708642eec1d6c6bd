//! The notes that matter now, each with the reason why.

use super::budget::Room;
use super::doubts::Doubts;
use super::{Reminder, Sources};
use crate::Result;
use crate::briefing::Subject;
use crate::briefing::notes::{RankedNote, Shortlist, first_current};
use crate::briefing::personal::{self, PersonalNote};
use crate::record::Kind;
use crate::record::text::clip;
use crate::search::{Freshness, Topic};

const EXCERPT_BYTES: usize = 280;
/// Below this many, recent notes make up the number.
const FEW: usize = 3;

/// The notes in order of their claim on the reader, and how many more have one.
pub fn that_matter(
    sources: &Sources<'_>,
    doubts: &Doubts<'_>,
    subjects: &[Subject],
    room: Room,
) -> Result<(Vec<Reminder>, usize)> {
    let (index, no_topic) = (sources.index, Topic::default());
    let mut shortlist = Shortlist::new(sources.memory);
    shortlist.add_pinned()?;
    for subject in subjects {
        subject.add_notes_to(&mut shortlist)?;
    }
    let topic = subjects.first().map_or(&no_topic, |subject| &subject.topic);
    let mut ranked = shortlist.ranked(topic, subjects.first().map(|subject| subject.task().id()))?;
    let most = if ranked.len() < FEW { FEW } else { room.scale(8) };
    let related = ranked.len();
    if related < FEW {
        ranked.extend(
            index
                .recent(Kind::Note, 2 * FEW)?
                .into_iter()
                .map(|note| RankedNote::found(note, "recently edited")),
        );
    }
    let (chosen, omitted) = first_current(index, ranked, most, |_| true)?;
    let remind = |one: &RankedNote| {
        let freshness = Freshness::of(index, &doubts.judge.coverage, &one.note)?;
        Ok(Reminder {
            id: one.note.id().to_owned(),
            title: clip(&one.note.title, 160).into_owned(),
            path: one.note.path.clone(),
            reason: clip(&one.reason, 160).into_owned(),
            excerpt: one.to_bare_item(index).cut(EXCERPT_BYTES, topic).text,
            personal: false,
            stale: freshness.stale && doubts.in_hand_changing(&freshness.stale_files).is_none(),
        })
    };
    let mut reminders = chosen.iter().map(remind).collect::<Result<_>>()?;
    let remind_of_own = |PersonalNote { item, path }| Reminder {
        excerpt: item.cut(EXCERPT_BYTES, topic).text,
        id: item.id,
        title: item.title,
        path,
        reason: item.source,
        stale: false,
        personal: true,
    };
    personal::mingle(
        &mut reminders,
        personal::for_work(sources.memory, topic).into_iter().map(remind_of_own),
    );
    Ok((reminders, if related < FEW { 0 } else { omitted }))
}
