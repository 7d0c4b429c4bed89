-- Bids with the three folders of their URL.
SELECT auction, bidder, price, channel,
  SPLIT_INDEX(url, '/', 3) AS top_folder, SPLIT_INDEX(url, '/', 4) AS middle_folder,
  SPLIT_INDEX(url, '/', 5) AS last_folder
FROM bid;
