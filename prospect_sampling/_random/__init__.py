"""R's default random number generator, so that ``seed=s`` draws what R draws after ``set.seed(s)``.

R combines the Mersenne Twister with its own seeding and rejection sampling:

1. Iterate ``s = (69069 s + 1) mod 2**32`` 675 times. The last 624 values are the key of MT19937.
2. To draw an integer below m, let ``b = ceil(log2(m))``. Concatenate the upper 16 bits of
   ``b // 16 + 1`` outputs, keep the lower b bits, and repeat while the value is at least m.
3. To sample without replacement, draw an index into the list of remaining items, and move the last
   item to that index.

`r_generator` seeds NumPy's MT19937 (step 1), and `kernels` has steps 2 and 3.
"""
