//! For property tests, so that every run tries the same cases.

use proptest::test_runner::{Config, RngSeed};

pub(crate) fn config() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(1),
        ..Config::default()
    }
}
