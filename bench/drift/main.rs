//! Measures the drift detector and two plain rules on simulated feeds with planted faults.
//!
//! Usage: `cargo bench --bench drift -- [SEED] [FEEDS_PER_SCENARIO]`. The detector is tuned on seeds below 100.

mod faults;
mod feed;
mod plain_rules;
mod random;

use rowgate_engine::{DriftSettings, DriftStatus, PastRun, Statistics, detect_drift};

use self::faults::Fault;
use self::feed::{Feed, Scenario};
use self::plain_rules::{PlainDetector, PlainRule};
use self::random::Random;

const LEARNING_RUNS: usize = 21;
const SCORED_RUNS: usize = 40;
const FAULT_PROBABILITY: f64 = 0.15;
/// The share of feeds that have a fault among their first runs, which nobody reports.
const EARLY_FAULT_PROBABILITY: f64 = 0.2;
/// No fault is planted in a run that is expected to have fewer rows, because most would leave no trace.
const MIN_FAULT_ROWS: f64 = 50.0;

/// The number of runs, and how many of them each detector flagged.
#[derive(Clone, Copy, Default)]
struct DetectionCounts {
    run_count: u32,
    flagged_counts: [u32; 3],
}

impl DetectionCounts {
    fn add_run(&mut self, verdicts: [bool; 3]) {
        self.run_count += 1;
        self.flagged_counts
            .iter_mut()
            .zip(verdicts)
            .for_each(|(count, verdict)| *count += u32::from(verdict));
    }

    fn format_percentages(self) -> [String; 3] {
        self.flagged_counts
            .map(|count| format!("{:.1}%", 100.0 * f64::from(count) / f64::from(self.run_count)))
    }
}

fn main() {
    let mut arguments = std::env::args().skip(1).filter_map(|argument| argument.parse::<u64>().ok());
    let (seed, feed_count) = (arguments.next().unwrap_or(2027), arguments.next().unwrap_or(40));
    let mut random = Random::new(seed);
    let (mut totals, mut counts_by_fault) =
        ([DetectionCounts::default(); 2], [DetectionCounts::default(); Fault::ALL.len()]);
    println!("| Feed | Rowgate | Three deviations | Median deviation |\n|---|---|---|---|");
    for (title, scenario) in Scenario::ALL {
        let mut feed_counts = [DetectionCounts::default(); 2];
        for (fault, verdicts) in (0..feed_count).flat_map(|_| simulate_feed(scenario, &mut random)) {
            feed_counts[usize::from(fault.is_none())].add_run(verdicts);
            totals[usize::from(fault.is_none())].add_run(verdicts);
            fault.inspect(|&fault| counts_by_fault[fault as usize].add_run(verdicts));
        }
        print_row(title, feed_counts);
    }
    print_row("All", totals);
    let [fault_count, clean_count] = totals.map(|counts| counts.run_count);
    println!(
        "\nEach cell has the share of {fault_count} faults caught, and of {clean_count} clean runs flagged.\n"
    );
    println!("| Fault | Rowgate | Three deviations | Median deviation |\n|---|---|---|---|");
    for ((title, _), counts) in Fault::ALL.iter().zip(counts_by_fault) {
        println!("| {title} | {} |", counts.format_percentages().join(" | "));
    }
}

fn print_row(title: &str, feed_counts: [DetectionCounts; 2]) {
    let [caught, flagged] = feed_counts.map(DetectionCounts::format_percentages);
    let cells: Vec<_> =
        caught.iter().zip(flagged).map(|(caught, flagged)| format!("{caught} / {flagged}")).collect();
    println!("| {title} | {} |", cells.join(" | "));
}

/// Returns the fault of each scored run, and whether each detector flagged the run.
fn simulate_feed(scenario: Scenario, random: &mut Random) -> Vec<(Option<Fault>, [bool; 3])> {
    let mut feed = Feed::generate(scenario, LEARNING_RUNS + SCORED_RUNS, random);
    let mut plain_detectors =
        [PlainRule::StandardDeviation, PlainRule::MedianDeviation].map(PlainDetector::new);
    let (mut history, mut previous_run, mut results) = (Vec::new(), Statistics::default(), Vec::new());
    for run_index in 0..feed.schedule.len() {
        let ((date, expected_count), is_learning) = (feed.schedule[run_index], run_index < LEARNING_RUNS);
        let probability =
            if is_learning { EARLY_FAULT_PROBABILITY / LEARNING_RUNS as f64 } else { FAULT_PROBABILITY };
        let fault = (expected_count >= MIN_FAULT_ROWS && random.draw_bool(probability))
            .then(|| Fault::ALL[random.draw_index(Fault::ALL.len())].1)
            .filter(|&fault| fault != Fault::Duplicate || previous_run.digest.is_some());
        let candidates: Vec<_> = (0..feed.columns.len())
            .filter(|&index| fault.is_none_or(|fault| fault.applies_to(&feed.columns[index].kind)))
            .collect();
        let fault_column = candidates[random.draw_index(candidates.len())];
        let mut statistics = feed.generate_run(run_index, fault, fault_column, random);
        match fault {
            Some(Fault::AddedColumn) => statistics.extra_columns = Some(vec![format!("added{run_index}")]),
            Some(Fault::Duplicate) => statistics = previous_run,
            _ => {}
        }
        let [first, second] =
            plain_detectors.each_mut().map(|detector| detector.add_run(&statistics, is_learning));
        previous_run = statistics.clone();
        let run = PastRun { date, statistics, anomalies: Vec::new(), is_accepted: false };
        let is_anomalous = add_run(&mut history, run);
        results.extend((!is_learning).then_some((fault, [is_anomalous, first, second])));
    }
    results
}

/// Compares `run` with `history` as the server does, and adds it. Returns whether it is anomalous.
fn add_run(history: &mut Vec<PastRun>, mut run: PastRun) -> bool {
    let settings = DriftSettings::default();
    let earlier_count = history.partition_point(|other| other.date <= run.date);
    let start = earlier_count.saturating_sub(settings.window);
    let window = &history[start..history.len().min(start + settings.window)];
    let digest = &run.statistics.digest;
    let is_duplicate = digest.is_some() && history.iter().any(|other| other.statistics.digest == *digest);
    let (drift, _) =
        detect_drift(&settings, run.date, &run.statistics, window, is_duplicate.then_some("other"));
    run.anomalies = drift.anomalies;
    history.insert(earlier_count, run);
    drift.status == DriftStatus::Anomalous
}
