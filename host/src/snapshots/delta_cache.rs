//! Sharing the work of coding a snapshot.

use std::collections::BTreeMap;

use backswing_shared::internal::wire::{Baselines, encode_snapshot};
use backswing_shared::{Data, Tick};

use crate::lag_compensation::history::History;

/// Codes the present once for each pair of baselines, however many guests share it.
#[derive(Default)]
pub(crate) struct DeltaCache(BTreeMap<[Option<Tick>; 2], Vec<u8>>);

impl DeltaCache {
    pub fn get<Look: Data + PartialEq>(
        &mut self,
        history: &History<Look>,
        baselines: [Option<Tick>; 2],
    ) -> &[u8] {
        self.0
            .entry(baselines)
            .or_insert_with(|| encode(history, baselines))
    }
}

/// Codes a history's present against two of its earlier snapshots.
pub(crate) fn encode<Look: Data + PartialEq>(
    history: &History<Look>,
    baselines: [Option<Tick>; 2],
) -> Vec<u8> {
    let [base, older] = baselines.map(|tick| history.get(tick?).map(AsRef::as_ref));
    encode_snapshot(history.present(), &Baselines { base, older })
}
