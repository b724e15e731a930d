"""The latent-factor models of travel.

Equation numbers are those of Guerzhoy and Hertzmann, "Learning Latent Factor Models of Human
Travel" (2012). These models depart from that paper as follows.

Terms for each source. Where j is i, a stay term s_i is added, so alpha describes the pull on people
who move. Its prior is centred on zero, and is tighter where a few people made the departures. An
unknown tau is summed over the source's own intervals, shrunk towards everyone's. The setting
`per_source=False` gives the paper's models, and is the default under the protocol `mssrm-paper`.

Priors. The paper has none. Here rho is smooth across rings and intervals, and alpha, u and v
resemble those of the six nearest cells. The strength of the prior on u and v is chosen on
validation data; without it they learn a few prolific people's habits.

The number of types. The paper uses 5. Unless `n_types` is set, it is chosen from 1 to 7 on a
quarter of the training people. Each further type must gain 5 nats on them, and 0.0005 per
transition. Beyond 7 million check-ins, the types are learned from an even sample of the people,
and alpha, u and v stay those of `affinity`, which learns from all.

Eq. 13 omits the prior pi, which is included here.

The factors are made identifiable after fitting. The cost of distance and the desirability are those
of the nearest model with no affinity, and affinity is what remains, so it averages 1 at every
distance. Predictions do not change. The module `baseline` has the method.

The search is L-BFGS, not conjugate gradients. The normaliser is factored: exp(alpha + u . v) is
summed once per source and ring, so no cells x cells x intervals array exists. Staying has a ring of
its own, and the next holds adjacent cells. The tests hold the result equal to the equations as
printed.

Beyond about 700 cells, fits use importance sampling of the pairs of cells. Pairs that were
travelled are kept. Others are drawn in proportion to their expected moves, and weighted to leave
the sums unbiased. Predictions sum over every pair.
"""
