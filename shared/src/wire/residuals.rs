//! Coding how far off the predictions of one quantity are: positions, heights or headings.
//!
//! Each error takes at least a bit, and a world is mostly things that stand still. So an entity
//! that is predicted to stay where it is can be left out,
//! and the few of those that did move are listed.
//!
//! Of 3,000 entities, 40 are moving and one has just set off. That is one index and 41 errors.

use super::Malformed;
use super::bits::{BitReader, BitWriter, fit, zigzag};

/// The errors of one quantity share the Golomb order that suits them best, sent in these bits.
const ORDER_BITS: u32 = 3;
/// How many entities have set off: usually none.
const COUNT_ORDER: u32 = 0;
/// How many that stayed at rest lie between two that set off.
const SKIP_ORDER: u32 = 2;

/// One entity's value of the quantity, which has `N` coordinates.
#[derive(Clone, Copy)]
pub(super) struct Residual<const N: usize> {
    /// The true value less the predicted one, wrapping round.
    pub error: [i32; N],
    /// Whether the prediction is the base's own value. Both ends know this.
    pub is_resting: bool,
}

impl<const N: usize> Residual<N> {
    fn stays_at_rest(&self) -> bool {
        self.is_resting && self.error == [0; N]
    }
}

/// About how many bits it saves to leave out those that stay at rest. It can be negative.
pub(super) fn saved_by_sparse<const N: usize>(residuals: &[Residual<N>]) -> i64 {
    let at_rest = residuals.iter().filter(|it| it.stays_at_rest()).count();
    if at_rest == 0 {
        return 0;
    }
    let mut list = BitWriter::default();
    write_set_off(&mut list, residuals);
    let each = N * (best_order(residuals.iter()) as usize + 1);
    (at_rest * each) as i64 - 8 * list.finish().len() as i64
}

pub(super) fn write<const N: usize>(
    out: &mut BitWriter,
    residuals: &[Residual<N>],
    is_sparse: bool,
) {
    if is_sparse {
        write_set_off(out, residuals);
    }
    let sent = residuals
        .iter()
        .filter(|it| !(is_sparse && it.stays_at_rest()));
    let order = best_order(sent.clone());
    out.bits(order.into(), ORDER_BITS);
    for residual in sent {
        for error in residual.error {
            out.signed(error.into(), order);
        }
    }
}

/// Gives the index and the error of each entity that wasn't left out.
pub(super) fn read<const N: usize>(
    bits: &mut BitReader,
    are_resting: impl Iterator<Item = bool> + Clone,
    is_sparse: bool,
    mut found: impl FnMut(usize, [i32; N]),
) -> Result<(), Malformed> {
    let mut set_off = Vec::new();
    if is_sparse {
        let resting = are_resting.clone().filter(|&is_resting| is_resting).count();
        let mut next = 0;
        for _ in 0..bits.count(COUNT_ORDER, resting)? {
            let nth = next + bits.count(SKIP_ORDER, resting)?;
            if nth >= resting {
                return Err(Malformed("a move of an entity that isn't there"));
            }
            set_off.push(nth);
            next = nth + 1;
        }
    }
    let order = bits.bits(ORDER_BITS)? as u32;
    let mut set_off = set_off.into_iter().peekable();
    let mut resting_so_far = 0;
    for (index, is_resting) in are_resting.enumerate() {
        if is_sparse && is_resting {
            let has_set_off = set_off.next_if_eq(&resting_so_far).is_some();
            resting_so_far += 1;
            if !has_set_off {
                continue;
            }
        }
        let mut error = [0; N];
        for coordinate in &mut error {
            *coordinate = fit(bits.signed(order)?)?;
        }
        found(index, error);
    }
    Ok(())
}

/// Lists the resting entities that moved after all.
fn write_set_off<const N: usize>(out: &mut BitWriter, residuals: &[Residual<N>]) {
    let resting = residuals.iter().filter(|it| it.is_resting).enumerate();
    let set_off = resting.filter(|(_, it)| !it.stays_at_rest());
    out.count(set_off.clone().count(), COUNT_ORDER);
    let mut next = 0;
    for (nth, _) in set_off {
        out.count(nth - next, SKIP_ORDER);
        next = nth + 1;
    }
}

/// The Golomb order that codes the errors in about the fewest bits, judged by their widths.
fn best_order<'a, const N: usize>(residuals: impl Iterator<Item = &'a Residual<N>>) -> u32 {
    let mut with_width = [0; 33];
    for residual in residuals {
        for error in residual.error {
            with_width[(64 - zigzag(error.into()).leading_zeros()) as usize] += 1;
        }
    }
    let bits_at = |order: u32| -> u32 {
        let cost = |width: u32| {
            if width <= order {
                order + 1
            } else {
                (2 * width - order).max(order + 3)
            }
        };
        (0..)
            .zip(with_width)
            .map(|(width, count)| count * cost(width))
            .sum()
    };
    (0..1 << ORDER_BITS)
        .min_by_key(|&order| bits_at(order))
        .unwrap_or(0)
}
