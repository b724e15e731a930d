"""One additive model of where everyone goes and of what this person tends to do.

The person is in cell i. Their window holds check-ins k, in cells c_k; its distinct cells are their
places. With a temperature T,

    log P(j) = (the sum of the terms at j) / T - log Z.

Attention. The features x_k compare the move that led to check-in k with the one about to be made:
the cells and the category before it, time of day and week, the gap, its age, the other stops of its
day, and how long the person had been away from c_k. Each of 12 heads gives it a weight
w_k = exp MLP(x_k), with which it votes for its cell, its category and its ring:

    V_j = the sum of w_k where c_k = j
    R_b = the sum of w_k where ring(c_(k-1), c_k) = b

The 32 rings start at 0.4 cell sides and grow by 1.35, on every data set. For points, a side is the
median distance to the nearest other, and at least 80 m.

State. A perceptron makes a vector s from the time, the elapsed time if known, the last three moves,
the day so far, the vote totals, R, and the crowd's counts at i. Below, rho, a, p and u are linear
in s.

distance: rho_b(s) + gamma . log(0.3 + R_b), with b = ring(i, j)
    How far this person goes, at this hour and after this long.
desirability: sum_m a_m(s) log(1 + N^m_j)
    How many other people visit j, arrive there after a check-in at this hour, are there at the
    hour when the next check-in is due (the present one, if that is unknown), and come back.
affinity: sum_m a_m(s) log(1 + N^m_ij)
    How often others go from i to j, from j to i, and to j from the 12 cells nearest i.
kind of place: sum_g h_jg (sum_m a_m(s) log M^m_g + u(s) . t_g), over categories g, if there are any
    Which kinds others visit at this hour and after this kind, and which this person does. h_jg is
    the share of j's visitors in each of its four main categories, M holds the crowd's counts and
    the person's votes by category, and t_g is 12 numbers learned for each.
similar people: sum_m a_m(s) log(1 + S^m_j)
    Collaborative filtering: how many people who share the person's places, or their latest few,
    visit j. S weighs up to 4,096 people by the squared cosine similarity of their places.
habits: MLP(use of j) + sum_m p_m(s) log(epsilon_m + sum_c mu^m_c K^m_cj)
    How much the person uses j, and how near it is to their places c. The three kernels K fall off
    as powers of distance, and a place's masses mu_c are log-linear in its votes, use and recency.
context: g(V_j, recency of j, the other terms at j, s, the other places)
    What makes one of their places likely just now.
exploration: f(the crowd's counts at j, S_j, the other terms at j, s)
    What draws the person to a place that they have yet to visit.

MLP(use of j) and context are zero outside the person's places, and exploration is zero at them.

The crowd's counts N take the place of the latent-factor paper's fitted alpha_j and u_i . v_j. One
person's n repeats count as 2 log(1 + n). People are split into 64 folds by a hash of their id, and
a person's own fold is left out, in training and afterwards, so no target counts towards itself.
Above a million check-ins, the rows counted are thinned evenly.

Training is AdamW on cross-entropy, for at most 4 epochs. Each target is scored against the person's
places and a weighted sample of at least 256 other cells. Targets are drawn so that their histories
are about as long as those of the validation targets, and 40% are shown with their elapsed time. A
tenth of the loss without those last two terms is added, so that they cannot do the others' work.
Up to 2,048 validation targets choose among running averages of the weights, and then set T.
Validation rows give no gradient. They enter the crowd's counts, except under the protocol `venues`
or where the user's own split marks them.

The starting weights come from 30 made-up regions, from one town to forty, on cells from 250 m to
200 km and on venues, with and without categories. The travellers are people with routines who
report some of their stops, people tracked by their phones, and vehicles for hire.
`python -m tools.pretrain_fusion` rebuilds the weights in about 35 minutes of one core.
"""
