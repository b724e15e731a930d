"""Sequence networks: MSSRM, and the baselines of its paper.

All share one trainer: Adam at 0.001, weight decay 1e-6, dropout 0.5, gradients clipped at 5, and
batches of about 512 check-ins. The learning rate falls tenfold when the validation loss reaches a
plateau. Training stops at the second plateau or after 1,500 steps, and ends with one pass over the
validation rows at the lower rate. It uses a CUDA GPU if there is one. If that fails, it warns and
starts again on the CPU. Predictions always use the CPU.

Each network reads a window of the person's last 32 to 64 check-ins (twice that for `deepmove` and
`lstpm`), across trajectories. A gap of over 10 hours starts a new trajectory. They depart from
their sources as follows.

mssrm
    Node2Vec is weighted, with p = q = 0.25 and walks of 80, and maximises Eq. 11 with a full
    softmax. The 8 heads of attention are causal, and are added to the LSTM's state. The person's
    term learns at 0.03, is hidden in a tenth of the windows so that it works for new people, and is
    kept for the most active people up to 50 million weights. The network is about 4 sqrt(cells)
    wide, from 64 to 512, and learns faster in proportion as it is narrower.
    `cell_size=500, hidden_size=512` gives the paper's sizes and rate.
lstm
    It has 500 units, and reads earlier trajectories too.
deepmove
    Its history is bounded by the window.
stgn
    Its gates are coupled, and its size is 128. Gaps are from the previous check-in, since the next
    would give the answer away. It reads earlier trajectories too, and learns at 0.004.
sasrm
    It is a reconstruction, with time and distance gates and attention over three states. Neither
    its code nor its full text was available.
lstpm
    Its history is bounded by the window. Its query is the mean of the trajectory so far, and the
    similarity of time slots comes from training rows only.
"""
