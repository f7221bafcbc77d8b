"""The works that the methods text can cite."""

from collections.abc import Iterable

_REFERENCES = {
    "Barnard and Rubin, 1999": (
        "Barnard J, Rubin DB (1999). Small-sample degrees of freedom with multiple imputation. "
        "Biometrika 86(4), 948-955."
    ),
    "Benjamini and Hochberg, 1995": (
        "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical and "
        "powerful approach to multiple testing. Journal of the Royal Statistical Society, "
        "Series B 57(1), 289-300."
    ),
    "Cameron et al., 2011": (
        "Cameron AC, Gelbach JB, Miller DL (2011). Robust inference with multiway clustering. "
        "Journal of Business and Economic Statistics 29(2), 238-249."
    ),
    "Chernozhukov et al., 2025": (
        "Chernozhukov V, Demirer M, Duflo E, Fernández-Val I (2025). Generic machine learning "
        "inference on heterogeneous treatment effects in randomized experiments, with an "
        "application to immunization in India. Econometrica 93(4), 1121-1164."
    ),
    "Chiang et al., 2022": (
        "Chiang HD, Kato K, Ma Y, Sasaki Y (2022). Multiway cluster robust double/debiased machine "
        "learning. Journal of Business and Economic Statistics 40(3), 1046-1056."
    ),
    "Fan and Lv, 2008": (
        "Fan J, Lv J (2008). Sure independence screening for ultrahigh dimensional feature space. "
        "Journal of the Royal Statistical Society, Series B 70(5), 849-911."
    ),
    "Feng et al., 2018": (
        "Feng J, Williamson B, Simon N, Carone M (2018). Nonparametric variable importance using "
        "an augmented neural network with multi-task learning. Proceedings of the 35th "
        "International Conference on Machine Learning, PMLR 80, 1496-1505."
    ),
    "Hines et al., 2022": (
        "Hines O, Diaz-Ordaz K, Vansteelandt S (2022). Variable importance measures for "
        "heterogeneous causal effects. arXiv:2204.06030."
    ),
    "Holm, 1979": (
        "Holm S (1979). A simple sequentially rejective multiple test procedure. Scandinavian "
        "Journal of Statistics 6(2), 65-70."
    ),
    "Kennedy, 2023": (
        "Kennedy EH (2023). Towards optimal doubly robust estimation of heterogeneous causal "
        "effects. Electronic Journal of Statistics 17(2), 3008-3049."
    ),
    "Li et al., 1991": (
        "Li KH, Raghunathan TE, Rubin DB (1991). Large-sample significance levels from multiply "
        "imputed data using moment-based statistics and an F reference distribution. Journal of "
        "the American Statistical Association 86(416), 1065-1073."
    ),
    "Lundborg et al., 2024": (
        "Lundborg AR, Kim I, Shah RD, Samworth RJ (2024). The projected covariance measure for "
        "assumption-lean variable significance testing. The Annals of Statistics 52(6), 2851-2878."
    ),
    "Meinshausen, 2008": (
        "Meinshausen N (2008). Hierarchical testing of variable importance. Biometrika 95(2), "
        "265-278."
    ),
    "Nie and Wager, 2021": (
        "Nie X, Wager S (2021). Quasi-oracle estimation of heterogeneous treatment effects. "
        "Biometrika 108(2), 299-319."
    ),
    "Rubin, 1987": (
        "Rubin DB (1987). Multiple Imputation for Nonresponse in Surveys. Wiley, New York."
    ),
    "Shah and Peters, 2020": (
        "Shah RD, Peters J (2020). The hardness of conditional independence testing and the "
        "generalised covariance measure. The Annals of Statistics 48(3), 1514-1538."
    ),
    "Williamson and Feng, 2020": (
        "Williamson BD, Feng J (2020). Efficient nonparametric statistical inference on "
        "population feature importance using Shapley values. Proceedings of the 37th "
        "International Conference on Machine Learning, PMLR 119, 10282-10291."
    ),
    "Williamson et al., 2023": (
        "Williamson BD, Gilbert PB, Simon NR, Carone M (2023). A general framework for inference "
        "on algorithm-agnostic variable importance. Journal of the American Statistical "
        "Association 118(543), 1645-1658."
    ),
    "Wolock et al., 2025": (
        "Wolock CJ, Gilbert PB, Simon N, Carone M (2025). Assessing variable importance in "
        "survival analysis using machine learning. Biometrika 112(2), asae061."
    ),
    "van Houwelingen, 2007": (
        "van Houwelingen HC (2007). Dynamic prediction by landmarking in event history analysis. "
        "Scandinavian Journal of Statistics 34(1), 70-85."
    ),
    "Vansteelandt and Dukes, 2022": (
        "Vansteelandt S, Dukes O (2022). Assumption-lean inference for generalised linear model "
        "parameters. Journal of the Royal Statistical Society, Series B 84(3), 657-685."
    ),
    "Vickers and Elkin, 2006": (
        "Vickers AJ, Elkin EB (2006). Decision curve analysis: a novel method for evaluating "
        "prediction models. Medical Decision Making 26(6), 565-574."
    ),
}


def references_in(sentences: Iterable[str]) -> list[str]:
    """The works that the sentences cite, in alphabetical order."""
    text = " ".join(sentences)
    return sorted(entry for citation, entry in _REFERENCES.items() if citation in text)


def how_to_cite(version: str | None) -> list[str]:
    """The software, and the paper whose method it implements."""
    software = "leftout: variable importance with confidence intervals. Python package"
    return [
        f"{software}{f', version {version}' if version else ''}.",
        _REFERENCES["Feng et al., 2018"],
    ]
