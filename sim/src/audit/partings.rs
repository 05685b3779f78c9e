//! Where the two ends have parted over a hit, so that later steps may differ too.
//!
//! Each end lays a player's own recent hits over its picture. A guest sees a kill on step 90, and
//! the host clamps that step to a miss. The foe is then hidden on the screen and still there for
//! the host, until a snapshot shows the truth. A swing on step 100 can hit it unseen, though that
//! step is neither clamped nor corrected. In the same way, an arrow that one end has spent flies
//! on at the other.

use std::collections::HashMap;
use std::hash::Hash;

use backswing_shared::{DecisionData, HostTime, Id, Span, Step, Verdict};

use super::doubts::Doubts;
use super::hit_log::HitLog;
use super::sightings::{Sighting, Sightings, is_in_its_picture};

/// How long a hit is laid over a player's pictures, at most.
const PENDING: Span = Span::ms(2000);

/// An arrow, as far as a log tells one from another: the kind and the data of its decisions.
type Thing<'a> = (&'a str, &'a DecisionData);

#[derive(Default)]
pub(super) struct Partings<'a> {
    targets: HashMap<Id, Vec<Parting>>,
    things: HashMap<Thing<'a>, Vec<Parting>>,
}

#[derive(Clone, Copy)]
struct Parting {
    step: Step,
    /// The first step that it can affect.
    affects: Step,
    view: HostTime,
}

impl<'a> Partings<'a> {
    pub fn new(log: &HitLog<'a>, sightings: &Sightings<'a>, doubts: &Doubts) -> Self {
        let mut partings = Self::default();
        for &(line, sighting) in &sightings.logged {
            let (record, decision) = (&log.lines[line], &log.lines[line].decision);
            let is_shared = sighting.is_some_and(|Sighting { seen, .. }| {
                let seen_hit = seen.target.filter(|_| seen.saw == Verdict::Hit);
                seen.step == record.step && seen_hit == decision.touched()
            });
            // A guest judges a corrected step again, and logs nothing of that. Nor does it predict
            // what a threat does, while it knows that it is being clamped.
            let is_sure = is_shared && doubts.about(record.step).is_none();
            if is_sure && (is_in_its_picture(record) || !record.threat) {
                continue;
            }
            // While no steps come, the host's decisions carry the number of the next one.
            let affects = record.step.plus(u32::from(!record.clamped));
            let parting = Parting {
                step: record.step,
                affects,
                view: record.judged.max(record.view),
            };
            if let Some(target) = decision.touched() {
                partings.targets.entry(target).or_default().push(parting);
            }
            match sighting {
                Some(sighting) => partings.add_seen_hit(sighting),
                None if record.threat => {}
                None => {
                    let thing = (&*decision.kind, &decision.data);
                    partings.things.entry(thing).or_default().push(parting);
                }
            }
        }
        for &sighting in &sightings.unlogged {
            partings.add_seen_hit(sighting);
            if !sighting.threat {
                let thing = (&*sighting.seen.kind, &sighting.seen.data);
                let of_thing = partings.things.entry(thing).or_default();
                of_thing.push(Parting::of(sighting));
            }
        }
        for list in partings
            .targets
            .values_mut()
            .chain(partings.things.values_mut())
        {
            list.sort_by_key(|parting| (parting.affects, parting.view));
        }
        partings
    }

    /// The step, if any, whose hit on `target` one end alone may still have in its picture.
    pub fn over_target(&self, target: Option<Id>, step: Step, view: HostTime) -> Option<Step> {
        latest(&self.targets, &target?, step, view)
    }

    /// The step, if any, on which one end alone had the same thing strike.
    pub fn over_thing(&self, thing: Thing<'a>, step: Step, view: HostTime) -> Option<Step> {
        latest(&self.things, &thing, step, view)
    }

    fn add_seen_hit(&mut self, sighting: Sighting) {
        if sighting.seen.saw == Verdict::Hit
            && let Some(target) = sighting.seen.target
        {
            let on_target = self.targets.entry(target).or_default();
            on_target.push(Parting::of(sighting));
        }
    }
}

impl Parting {
    fn of(Sighting { seen, .. }: Sighting) -> Self {
        Self {
            step: seen.step,
            affects: seen.step.plus(1),
            view: seen.view,
        }
    }
}

fn latest<Key: Hash + Eq>(
    partings: &HashMap<Key, Vec<Parting>>,
    key: &Key,
    step: Step,
    view: HostTime,
) -> Option<Step> {
    let partings = partings.get(key)?;
    let last = partings[..partings.partition_point(|it| it.affects <= step)].last()?;
    (view < last.view + PENDING).then_some(last.step)
}
