"""The manual's tables of DiConStruct."""

from benchmarks.ledger import runs


def fidelity():
    models = ("a constant", "global", "local", "local without the score", "whybox's default")
    yield "Task", "Constant", "Global", "Local", "Local without the score", "Default"
    for task, part in runs("diconstruct/slides", "data", "model", "run").groupby("data", sort=False):
        means = part.groupby("model")["fidelity test"].mean()
        yield task.replace("myocardial_", ""), *(f"{means[each]:.1f}" for each in models)


def tuning():
    trials = runs("diconstruct/tuning", "world", "mechanism", "trial")
    best = trials.loc[trials.groupby(["world", "mechanism"])["validation"].idxmin()]
    errors = best.groupby("mechanism")["what_if_error"].mean()
    planted = runs("scm/planted", "world", "noise", "seed", "method").query("noise == '0.5' and seed == '0'")
    default = planted.groupby("method")["what_if_error"].mean()
    return (
        f"{errors['global']:.2f} for global and {errors['local']:.2f} for local. The default has "
        f"{default['model, labels at hand']:.2f}, or {default['scores, labels at hand']:.2f} from scores"
    )
