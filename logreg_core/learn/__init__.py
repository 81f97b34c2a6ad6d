"""Logistic regression and Adaline in NumPy. Suggested reading order:

The lecture:
    losses.py       the loss of one row and its derivatives
    objective.py    the cost J(θ) of all rows, its gradient ∇J and its Hessian H
    descent.py      θ ← θ − α∇J, on the batches of schedule.py
    newton.py       θ ← θ − H⁻¹∇J
A complete fit:
    model.py        `fit`, which takes the hyperparameters of params.py and calls the next three
    features.py     standardization and polynomial terms
    multiclass.py   one-vs-all, one-vs-one and softmax
    submodel.py     runs a solver for one submodel and records its steps (history.py)
    diagnosis.py    classifies a cost curve: converged, slow, oscillating, stuck or exploding
Special cases and speed:
    separation.py, firth.py             separated classes
    rank.py, conditioning.py            collinear terms
    work.py, errors.py                  size limits, and the errors that `fit` raises
    warm_start.py, precision.py         subsample warm start and float32 passes
    design.py, linalg.py, threads.py    the design matrix and linear algebra
"""
