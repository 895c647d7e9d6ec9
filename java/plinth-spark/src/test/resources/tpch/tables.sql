-- The tables of TPC-H, tiny, and with so few distinct values that each query still has an answer.

-- region
select id as r_regionkey, elt(int(id) + 1, 'AFRICA', 'AMERICA', 'ASIA', 'EUROPE', 'MIDDLE EAST') as r_name,
  'a region' as r_comment
from range(0, 5, 1, 1)

-- nation
select id as n_nationkey,
  elt(int(id) + 1, 'KENYA', 'BRAZIL', 'CANADA', 'INDIA', 'FRANCE', 'GERMANY', 'SAUDI ARABIA') as n_name,
  array(0L, 1L, 1L, 2L, 3L, 3L, 4L)[int(id)] as n_regionkey, 'a nation' as n_comment
from range(0, 7, 1, 1)

-- supplier
select id as s_suppkey, concat('Supplier#', id) as s_name, hex(hash(id)) as s_address, id % 7 as s_nationkey,
  concat(10 + id % 7, '-555-', id) as s_phone, cast(pmod(hash(id, 1), 1100000) * 0.01 - 999.99 as decimal(15, 2)) as s_acctbal,
  if(id % 9 = 0, 'Customer files Complaints', 'ships on time') as s_comment
from range(0, 40, 1, 1)

-- customer
select id as c_custkey, concat('Customer#', id) as c_name, hex(hash(id)) as c_address, id % 7 as c_nationkey,
  concat(10 + id % 25, '-555-', id) as c_phone, cast(pmod(hash(id, 2), 1100000) * 0.01 - 999.99 as decimal(15, 2)) as c_acctbal,
  elt(int(id % 5) + 1, 'AUTOMOBILE', 'BUILDING', 'FURNITURE', 'MACHINERY', 'HOUSEHOLD') as c_mktsegment,
  'pays on time' as c_comment
from range(0, 300, 1, 1)

-- part
select id as p_partkey, elt(pmod(hash(id, 1), 3) + 1, 'forest ivory', 'pale green', 'navy rose') as p_name,
  concat('Manufacturer#', id % 5 + 1) as p_mfgr,
  elt(pmod(hash(id, 2), 4) + 1, 'Brand#12', 'Brand#23', 'Brand#34', 'Brand#45') as p_brand,
  elt(pmod(hash(id, 3), 4) + 1, 'ECONOMY ANODIZED STEEL', 'PROMO PLATED BRASS', 'MEDIUM POLISHED TIN', 'SMALL BRUSHED BRASS') as p_type,
  array(3, 9, 14, 15, 49)[pmod(hash(id, 4), 5)] as p_size,
  elt(pmod(hash(id, 5), 4) + 1, 'SM CASE', 'MED BOX', 'LG PACK', 'JUMBO JAR') as p_container,
  cast(900 + id * 1.01 as decimal(15, 2)) as p_retailprice, 'a part' as p_comment
from range(0, 200, 1, 1)

-- partsupp
select id div 4 as ps_partkey, (id div 4 + id % 4 * 10) % 40 as ps_suppkey, pmod(hash(id, 1), 9999) + 1 as ps_availqty,
  cast(pmod(hash(id, 2), 99900) * 0.01 + 1 as decimal(15, 2)) as ps_supplycost, 'in stock' as ps_comment
from range(0, 800, 1, 1)

-- orders
select id as o_orderkey, bigint(pmod(hash(id, 1), 200)) as o_custkey, elt(int(id % 3) + 1, 'F', 'O', 'P') as o_orderstatus,
  cast(pmod(hash(id, 2), 50000000) * 0.01 as decimal(15, 2)) as o_totalprice,
  date_add(date '1992-01-01', pmod(hash(id, 3), 2400)) as o_orderdate,
  elt(pmod(hash(id, 4), 5) + 1, '1-URGENT', '2-HIGH', '3-MEDIUM', '4-NOT SPECIFIED', '5-LOW') as o_orderpriority,
  concat('Clerk#', id % 10) as o_clerk, 0 as o_shippriority,
  if(id % 10 = 0, 'special handling requests', 'as usual') as o_comment
from range(0, 2000, 1, 2)

-- lineitem
select l_orderkey, part as l_partkey, (part + pmod(hash(h, 1), 4) * 10) % 40 as l_suppkey, line as l_linenumber,
  cast(quantity as decimal(15, 2)) as l_quantity, cast(quantity * (900 + part * 1.01) as decimal(15, 2)) as l_extendedprice,
  cast(pmod(hash(h, 2), 11) * 0.01 as decimal(15, 2)) as l_discount,
  cast(pmod(hash(h, 3), 9) * 0.01 as decimal(15, 2)) as l_tax,
  if(shipped > date '1995-06-17', 'N', if(h % 2 = 0, 'R', 'A')) as l_returnflag,
  if(shipped > date '1995-06-17', 'O', 'F') as l_linestatus, shipped as l_shipdate,
  date_add(o_orderdate, 30 + pmod(hash(h, 4), 61)) as l_commitdate, date_add(shipped, 1 + pmod(hash(h, 5), 30)) as l_receiptdate,
  elt(pmod(hash(h, 6), 2) + 1, 'DELIVER IN PERSON', 'COLLECT COD') as l_shipinstruct,
  elt(pmod(hash(h, 7), 4) + 1, 'AIR', 'MAIL', 'SHIP', 'TRUCK') as l_shipmode, hex(h) as l_comment
from (
  select *, o_orderkey as l_orderkey, bigint(pmod(hash(h, 8), 200)) as part,
    if(o_orderkey % 50 = 0, 45, 1 + pmod(hash(h, 9), 50)) as quantity,
    date_add(o_orderdate, 1 + pmod(hash(h, 10), 121)) as shipped
  from (select *, hash(o_orderkey, line) as h from orders lateral view explode(sequence(1, int(o_orderkey % 7) + 1)) as line))
