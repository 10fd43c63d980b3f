import statistics

from scipy.special import ndtri, stdtrit

from gazeproof_audit.case import REFUSED


def replay(case):
    n = case.cell["n"]
    if n == 1:
        return dict.fromkeys(case.methods, REFUSED)
    sample = case.stream("source").standard_normal(n).tolist()
    mean, error = statistics.fmean(sample), (statistics.variance(sample) / n) ** 0.5
    margins = {"student": stdtrit(n - 1, 0.95) * error, "normal": ndtri(0.95) * error}
    return {name: {"covered": bool(abs(mean) <= m), "error": mean, "width": 2 * m} for name, m in margins.items()}
