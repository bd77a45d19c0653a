//! Percentiles, for what divan cannot time: rates under load, and requests that change what the next one meets.

pub fn median(samples: &[f64]) -> f64 {
    percentile(samples, 50)
}

pub fn percentile(samples: &[f64], percent: usize) -> f64 {
    *samples.to_vec().select_nth_unstable_by(samples.len() * percent / 100, f64::total_cmp).1
}
